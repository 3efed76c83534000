#include "device/plugin/device.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/os/library.h"
#include "base/whole_number.h"
#include "device/flag_option.h"
#include "device/plugin/call.h"

namespace triga::plugin {
namespace {

triga_driver LoadCalls(const std::string& path) try {
  const auto entry = os::Library(path).Find<decltype(triga_driver_entry)>("triga_driver_entry");
  if (entry == nullptr) Fail(ErrorCode::kDevice, "{} is not a driver: it does not export triga_driver_entry", path);
  const triga_driver* table = entry(TRIGA_DRIVER_VERSION);
  if (table == nullptr) {
    Fail(ErrorCode::kDevice, "{} needs a later driver interface than {}; upgrade Triga", path, TRIGA_DRIVER_VERSION);
  }
  triga_driver calls{};
  std::memcpy(&calls, table, std::min(table->size, sizeof calls));
  if (!calls.open || !calls.close || !calls.describe || !calls.supports || !calls.load || !calls.unload || !calls.run) {
    Fail(ErrorCode::kDevice, "{} lacks a required call, or the `size` of its triga_driver is not set", path);
  }
  return calls;
} catch (const Error& error) {
  Fail(ErrorCode::kDevice, "{}", error.what());
}

DeviceKind KindOf(int32_t kind) {
  return kind == TRIGA_DRIVER_KIND_CPU   ? DeviceKind::kCpu
         : kind == TRIGA_DRIVER_KIND_GPU ? DeviceKind::kGpu
         : kind == TRIGA_DRIVER_KIND_NPU ? DeviceKind::kNpu
                                         : DeviceKind::kOther;
}

}  // namespace

Device::Device(const PluginDevice& identity, DriverOptions options)
    : identity_(identity), calls_(LoadCalls(identity.library)) {
  if (auto target = options.extract("target")) target_ = std::move(target.mapped());
  const bool matmul_only = TakeFlag(options, identity_.name, kMatMulOnlyOption, false);
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : options) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  const std::vector<std::string_view> parts = Split(identity_.name, ':');
  const std::string name(parts.front());
  triga_driver_identity view{.size = sizeof view,
                             .name = name.c_str(),
                             .target = target_.empty() ? nullptr : target_.c_str(),
                             .option_count = keys.size(),
                             .option_keys = keys.data(),
                             .option_values = values.data(),
                             .matmul_only = matmul_only};
  if (parts.size() > 1) view.index = WholeNumber<decltype(view.index)>(parts[1]).value_or(0);
  Call call(identity_.name);
  const triga_driver_status status = calls_.open(&call, &view, &handle_);
  // If the user asked for nothing, the fault is not the user's, and must not stop the search for devices.
  const bool asked = !options.empty() || !target_.empty() || view.index != 0;
  call.Check(status == TRIGA_DRIVER_INVALID_ARGUMENT && !asked ? TRIGA_DRIVER_FAILED : status, "open");
  if (matmul_only && Describe().has_matmul) calls_.compile = nullptr;
}

Device::~Device() {
  for (auto& [buffer, memory] : memories_) Release(*memory);
  calls_.close(handle_);
}

DeviceInfo Device::Describe() {
  const std::lock_guard lock(mutex_);
  triga_driver_device_info view{.size = sizeof view};
  calls_.describe(handle_, &view);
  const auto can = [&](uint64_t capability) { return (view.capabilities & capability) != 0; };
  DeviceInfo info{.name = identity_.name,
                  .kind = KindOf(view.kind),
                  .available = view.problem == nullptr,
                  .reason = TextOf(view.problem),
                  .hardware = target_.empty() ? TextOf(view.hardware) : target_,
                  .version = TextOf(view.driver_version),
                  .automatic = can(TRIGA_DRIVER_AUTOMATIC) && !can(TRIGA_DRIVER_EMULATED),
                  .vendor = TextOf(view.vendor),
                  .library_version = TextOf(view.library_version),
                  .core_version = TextOf(view.core_version),
                  .concurrency = std::max(view.concurrency, 0),
                  .emulated = can(TRIGA_DRIVER_EMULATED),
                  .plug_in = true,
                  .fixed_shapes = !can(TRIGA_DRIVER_DYNAMIC_SHAPES),
                  .always_fp16 = can(TRIGA_DRIVER_ALWAYS_FP16),
                  .saves_programs = calls_.compile != nullptr || can(TRIGA_DRIVER_OFFLINE_ONLY),
                  .offline_only = can(TRIGA_DRIVER_OFFLINE_ONLY),
                  .has_matmul = can(TRIGA_DRIVER_MATMUL),
                  .matmul_layout = {view.matmul_a_bytes, view.matmul_c_bytes, view.matmul_multiple},
                  .slow_answers = can(TRIGA_DRIVER_SLOW_ANSWERS)};
  if (!info.available && view.remedy != nullptr) info.reason += fmt::format("; {}", view.remedy);
  if (!info.library_version.empty()) info.version += ", library " + info.library_version;
  if (!info.core_version.empty()) info.version += ", core " + info.core_version;
  for (const char* const* target = view.targets; target && *target; ++target) info.targets.emplace_back(*target);
  return info;
}

std::shared_ptr<Buffer> Device::Allocate(size_t size) {
  auto memory = std::make_unique<Memory>();
  memory->view = {.size = sizeof memory->view, .bytes = std::max<size_t>(size, 1), .descriptor = -1};
  Call call(identity_.name);
  call.Check(calls_.allocate_memory(&call, handle_, &memory->view), "allocate memory");
  memory->accepted = true;
  std::shared_ptr<SharedBuffer> buffer;
  try {
    buffer = ImportSharedBuffer(memory->view.descriptor, size);
  } catch (const Error& error) {
    Release(*memory);
    Fail(ErrorCode::kDevice, "the driver's memory cannot be used: {}", error.what());
  }
  memory->view.data = buffer->data();
  buffer->AddObserver(weak_from_this());
  const std::lock_guard lock(mutex_);
  memories_[buffer.get()] = std::move(memory);
  return buffer;
}

const triga_driver_memory* Device::MemoryOf(const Buffer* buffer) {
  const auto* shared = dynamic_cast<const SharedBuffer*>(buffer);
  if (shared == nullptr) return nullptr;
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Memory>& memory = memories_[shared];
  if (!memory) {
    memory = std::make_unique<Memory>();
    memory->view = {.size = sizeof memory->view,
                    .bytes = shared->size(),
                    .data = shared->data(),
                    .descriptor = shared->descriptor()};
    Call call(identity_.name);
    memory->accepted = calls_.import_memory && calls_.import_memory(&call, handle_, &memory->view) == TRIGA_DRIVER_OK;
    shared->AddObserver(weak_from_this());
  }
  return memory->accepted ? &memory->view : nullptr;
}

void Device::Forget(const SharedBuffer& buffer) {
  const std::lock_guard lock(mutex_);
  if (auto entry = memories_.extract(&buffer)) Release(*entry.mapped());
}

void Device::Release(Memory& memory) {
  if (memory.accepted && calls_.release_memory) calls_.release_memory(handle_, &memory.view);
}

}  // namespace triga::plugin
