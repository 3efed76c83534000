#include "api/devices.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "drivers/cpu/driver.h"
#include "drivers/reference/driver.h"

namespace triga {
namespace {

struct BuiltIn {
  std::string_view name;
  std::unique_ptr<Driver> (*open)(const DriverOptions& options);
};

/// In the order in which Triga chooses among those that are automatic.
constexpr BuiltIn kBuiltIns[] = {
#if TRIGA_HAS_cpu
    {"cpu", cpu::OpenDriver},
#endif
    {"reference", reference::OpenDriver},
};

/// Holds the place of a listed device that cannot be used, so that the placement says why nothing runs there.
class UnavailableDriver final : public Driver {
 public:
  UnavailableDriver(std::string name, std::string reason)
      : info_{.name = std::move(name), .available = false, .reason = std::move(reason)} {}

  DeviceInfo Describe() const override { return info_; }
  std::vector<std::string> Refusals(const Graph& graph) const override { return {graph.nodes.size(), info_.reason}; }
  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph>, const PrepareOptions&) const override {
    throw Error(ErrorCode::kDevice, info_.reason);
  }

 private:
  DeviceInfo info_;
};

std::vector<std::string> KnownNames() {
  std::vector<std::string> names;
  for (const BuiltIn& built_in : kBuiltIns) names.emplace_back(built_in.name);
  return names;
}

/// "opencl" for "opencl:1".
std::string_view DriverOf(std::string_view device) { return device.substr(0, device.find(':')); }

/// A mistyped option must not pass unnoticed, even if its device is not opened.
void RequireKnownDevices(const DeviceOptions& options) {
  if (options.empty()) return;
  const std::vector<std::string> known = KnownNames();
  for (const auto& [key, value] : options) {
    const size_t dot = key.find('.');
    if (dot == std::string::npos || std::ranges::count(known, DriverOf(key.substr(0, dot))) == 0) {
      InvalidArgument("the option \"{}\" is not DEVICE.KEY for one of the devices {}", key, Join(known));
    }
  }
}

/// Options for "opencl" hold for "opencl:1" too, unless it has its own.
DriverOptions OptionsFor(std::string_view device, const DeviceOptions& options) {
  DriverOptions own;
  for (const std::string_view name : {DriverOf(device), device}) {
    const std::string prefix = fmt::format("{}.", name);
    for (const auto& [key, value] : options) {
      if (key.starts_with(prefix)) own[key.substr(prefix.size())] = value;
    }
  }
  return own;
}

/// The driver, which may describe itself as not available.
std::shared_ptr<const Driver> Open(const std::string& name, const DeviceOptions& options) {
  RequireKnownDevices(options);
  const auto built_in = std::ranges::find(kBuiltIns, name, &BuiltIn::name);
  if (built_in == std::end(kBuiltIns)) {
    InvalidArgument("there is no device \"{}\"; there are {}", name, Join(KnownNames()));
  }
  try {
    return built_in->open(OptionsFor(name, options));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDevice) throw;
    return std::make_shared<UnavailableDriver>(name, error.what());
  }
}

std::string WhyUnavailable(const DeviceInfo& info) {
  return fmt::format("{} is not available: {}", info.name, info.reason);
}

Drivers OpenAutomatic(const DeviceOptions& options) {
  Drivers drivers;
  for (const std::string& name : KnownNames()) {
    std::shared_ptr<const Driver> driver = Open(name, options);
    if (const DeviceInfo info = driver->Describe(); info.available && info.automatic) drivers.push_back(driver);
  }
  return drivers;
}

}  // namespace

std::vector<DeviceInfo> ListDevices(const DeviceOptions& options) {
  std::vector<DeviceInfo> devices;
  for (const std::string& name : KnownNames()) devices.push_back(Open(name, options)->Describe());
  return devices;
}

std::shared_ptr<const Driver> OpenDevice(const std::string& name, const DeviceOptions& options) {
  std::shared_ptr<const Driver> driver = Open(name, options);
  if (const DeviceInfo info = driver->Describe(); !info.available)
    throw Error(ErrorCode::kDevice, WhyUnavailable(info));
  return driver;
}

Drivers OpenDevices(const std::vector<std::string>& names, const DeviceOptions& options) {
  if (names.empty()) return OpenAutomatic(options);
  Drivers drivers;
  std::vector<std::string> problems;
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1) InvalidArgument("the device \"{}\" is listed twice", name);
    drivers.push_back(Open(name, options));
    if (const DeviceInfo info = drivers.back()->Describe(); !info.available) {
      problems.push_back(WhyUnavailable(info));
      drivers.back() = std::make_shared<UnavailableDriver>(name, "not available: " + info.reason);
    }
  }
  if (problems.size() == names.size()) throw Error(ErrorCode::kDevice, Join(problems, "; "));
  for (const std::string& problem : problems) Log(LogLevel::kWarning, "{}", problem);
  return drivers;
}

}  // namespace triga
