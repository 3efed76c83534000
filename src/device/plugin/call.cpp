#include "device/plugin/call.h"

#include "base/error.h"
#include "base/log.h"

namespace triga::plugin {

Call::Call(std::string_view device) : triga_driver_call{.size = sizeof(triga_driver_call)}, device_(device) {
  fail = [](triga_driver_call* call, triga_driver_status status, const char* message) {
    Of(call).message_ = TextOf(message);
    return status;
  };
  log = [](triga_driver_call* call, int32_t level, const char* message) {
    Log(level == TRIGA_DRIVER_LOG_INFO ? LogLevel::kInfo : LogLevel::kWarning, "{}: {}", Of(call).device_,
        TextOf(message));
  };
  answer = [](triga_driver_call* call, size_t node, const char* refusal) {
    if (node >= Of(call).refusals.size()) return;
    Of(call).refusals[node] = refusal != nullptr && *refusal == '\0' ? "the driver gave no reason" : TextOf(refusal);
  };
  write = [](triga_driver_call* call, const void* bytes, size_t count) { Of(call).Write(bytes, count); };
  cancelled = [](triga_driver_call* call) -> int32_t { return Of(call).Cancelled(); };
  report = [](triga_driver_call* call, const triga_driver_kernel_time* time) { Of(call).Report(*time); };
}

void Call::Check(triga_driver_status status, std::string_view action) const {
  if (out_of_memory_) Fail(ErrorCode::kDevice, "the driver's program does not fit in memory");
  if (status == TRIGA_DRIVER_OK) return;
  if (status == TRIGA_DRIVER_CANCELLED && run != nullptr) run->cancellation.Check();
  const std::string cause = message_.empty() ? fmt::format("status {}, with no message", status) : message_;
  if (status == TRIGA_DRIVER_INVALID_ARGUMENT) InvalidArgument("{}: {}", device_, cause);
  Fail(ErrorCode::kDevice, "the driver could not {}: {}", action, cause);
}

// No exception may pass through the driver's frames, which are C.

void Call::Write(const void* bytes, size_t count) {
  const auto* begin = static_cast<const std::byte*>(bytes);
  try {
    if (program != nullptr) program->insert(program->end(), begin, begin + count);
  } catch (const std::exception&) {
    out_of_memory_ = true;
  }
}

bool Call::Cancelled() const {
  try {
    if (run != nullptr) run->cancellation.Check();
    return false;
  } catch (const Error&) {
    return true;
  }
}

void Call::Report(const triga_driver_kernel_time& time) const {
  if (run == nullptr || run->profile == nullptr) return;
  KernelTime entry{.kernel = TextOf(time.kernel), .seconds = time.seconds, .operations = time.operations};
  for (const size_t node : std::span(time.nodes, time.node_count)) {
    if (node >= region->nodes.size()) continue;
    const std::vector<Origin>& origins = region->nodes[node].origins;
    entry.origins.insert(entry.origins.end(), origins.begin(), origins.end());
  }
  run->profile->push_back(std::move(entry));
}

}  // namespace triga::plugin
