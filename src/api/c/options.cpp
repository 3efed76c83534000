#include "api/c/boundary.h"
#include "api/c/handles.h"
#include "api/custom_ops.h"

using triga::Given;
using triga::Guard;
using triga::OpenOptions;

namespace {

triga_status Change(triga_options* options, triga::FunctionRef<void(OpenOptions&)> change) {
  return Guard([&] { change(Given(options, "options")->open); });
}

/// Works on a copy, since sessions share the set that they were opened with, and a failure must change nothing.
triga_status ChangeCustomOps(triga_options* options, triga::FunctionRef<void(triga::CustomOps&)> change) {
  return Change(options, [&](OpenOptions& open) {
    const auto& current = open.session.custom_ops;
    auto changed = std::make_shared<triga::CustomOps>(current ? *current : triga::CustomOps());
    change(*changed);
    open.session.custom_ops = std::move(changed);
  });
}

template <class Enum>
Enum UpTo(Enum last, int32_t value, const char* type) {
  if (value < 0 || value > static_cast<int32_t>(last)) triga::InvalidArgument("{} is no {}", value, type);
  return static_cast<Enum>(value);
}

}  // namespace

triga_status triga_options_create(triga_options** options) {
  return triga::Create(options, "options", [] { return new triga_options; });
}

void triga_options_destroy(triga_options* options) { delete options; }

triga_status triga_options_add_device(triga_options* options, const char* name) {
  return Change(options, [&](OpenOptions& open) { open.devices.emplace_back(Given(name, "name")); });
}

triga_status triga_options_pin(triga_options* options, const char* node, const char* device) {
  return Change(options, [&](OpenOptions& open) { open.session.pins[Given(node, "node")] = Given(device, "device"); });
}

triga_status triga_options_set(triga_options* options, const char* key, const char* value) {
  return Change(options, [&](OpenOptions& open) { open.device_options[Given(key, "key")] = Given(value, "value"); });
}

triga_status triga_options_set_threads(triga_options* options, int threads) {
  return Change(options, [&](OpenOptions& open) { open.session.threads = threads; });
}

triga_status triga_options_share_threads(triga_options* options, bool share) {
  return Change(options, [&](OpenOptions& open) { open.session.share_threads = share; });
}

triga_status triga_options_allow_fp16(triga_options* options, bool allow) {
  return Change(options, [&](OpenOptions& open) { open.session.allow_fp16 = allow; });
}

triga_status triga_options_set_priority(triga_options* options, triga_priority priority) {
  static_assert(TRIGA_PRIORITY_HIGH == static_cast<int>(triga::Priority::kHigh));
  return Change(options, [&](OpenOptions& open) {
    open.session.priority = UpTo(triga::Priority::kHigh, priority, "triga_priority");
  });
}

triga_status triga_options_set_performance_mode(triga_options* options, triga_performance_mode mode) {
  static_assert(TRIGA_PERFORMANCE_BURST == static_cast<int>(triga::PerformanceMode::kBurst));
  return Change(options, [&](OpenOptions& open) {
    open.session.performance = UpTo(triga::PerformanceMode::kBurst, mode, "triga_performance_mode");
  });
}

triga_status triga_options_set_signature(triga_options* options, const char* name) {
  return Change(options, [&](OpenOptions& open) { open.signature = Given(name, "name"); });
}

triga_status triga_options_set_poll_callback(triga_options* options, bool (*wants_stop)(void*), void* user_data) {
  return Guard([&] { Given(options, "options")->poll = {wants_stop, user_data}; });
}

triga_status triga_options_add_custom_op(triga_options* options, const triga_custom_op* op) {
  return ChangeCustomOps(options, [&](triga::CustomOps& ops) { AddCustomOp(ops, *Given(op, "op")); });
}

triga_status triga_options_load_custom_ops(triga_options* options, const char* library_path) {
  return ChangeCustomOps(options,
                         [&](triga::CustomOps& ops) { LoadCustomOps(ops, Given(library_path, "library_path")); });
}
