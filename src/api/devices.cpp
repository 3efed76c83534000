#include "api/devices.h"

#include <algorithm>

#include "base/error.h"
#include "base/log.h"
#include "base/os/gpu.h"
#include "base/os/rockchip.h"
#include "device/device_name.h"
#include "device/flag_option.h"
#include "device/plugin/discovery.h"
#include "device/plugin/driver.h"
#include "drivers/cpu/driver.h"
#include "drivers/opencl/driver.h"
#include "drivers/reference/driver.h"
#include "formats/rknn/operators.h"
#include "isolation/client/driver.h"
#include "runtime/chip_extras.h"

#if TRIGA_WITH_COMPILER
#include "compiler/targets/rockchip/compiler.h"
#endif

namespace triga {
namespace {

struct BuiltIn {
  std::string_view name;
  std::unique_ptr<Driver> (*open)(const DriverOptions& options);
  /// Opens "name:index", if there can be several.
  std::unique_ptr<Driver> (*open_numbered)(const DriverOptions& options, int index) = nullptr;
  /// If set, and false, the driver is not even opened unless the user asks for it.
  bool (*worth_trying)() = nullptr;
};

/// In the order in which Triga chooses among those that are automatic.
constexpr BuiltIn kBuiltIns[] = {
    {"opencl", opencl::OpenDriver, opencl::OpenNumberedDriver, os::HasGpu},
    {"cpu", cpu::OpenDriver},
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

/// A driver that may be opened. With no library, one that is not built in is the system-wide service's.
struct Known {
  std::string name;
  std::string library;
  bool manual = false;
};

const BuiltIn* FindBuiltIn(std::string_view driver) {
  const auto* found = std::ranges::find(kBuiltIns, driver, &BuiltIn::name);
  return found != std::end(kBuiltIns) ? found : nullptr;
}

/// In the order in which Triga chooses: vendors' accelerators, its own drivers, and last those that it never chooses.
std::vector<Known> KnownDrivers() {
  std::vector<Known> known;
  const auto add = [&](Known driver) {
    if (!FindBuiltIn(driver.name) && std::ranges::count(known, driver.name, &Known::name) == 0) known.push_back(driver);
  };
  for (const plugin::PluginFile& file : plugin::FindPlugins()) add({file.name, file.path, file.manual});
  try {
    for (const std::string& name : isolation::SharedDrivers()) add({name});
  } catch (const Error& error) {
    Log(LogLevel::kWarning, "{}", error.what());
  }
  for (const BuiltIn& built_in : kBuiltIns) {
    known.push_back({.name = std::string(built_in.name), .manual = built_in.worth_trying && !built_in.worth_trying()});
  }
  std::vector<Known> ordered;
  for (const bool manual : {false, true}) {
    std::ranges::remove_copy(known, std::back_inserter(ordered), !manual, &Known::manual);
  }
  return ordered;
}

std::vector<std::string> KnownNames() {
  std::vector<std::string> names;
  for (const Known& driver : KnownDrivers()) names.push_back(driver.name);
  return names;
}

/// A mistyped option must not pass unnoticed, even if its device is not opened.
void RequireKnownDevices(const DeviceOptions& options) {
  if (options.empty()) return;
  std::vector<std::string> known = KnownNames();
  // Its compiler is built in, so its options hold even where its driver is not installed.
  if (std::ranges::count(known, rknn::kDeviceName) == 0) known.emplace_back(rknn::kDeviceName);
  for (const auto& [key, value] : options) {
    const size_t dot = key.find('.');
    if (dot == std::string::npos || std::ranges::count(known, DriverOf(key.substr(0, dot))) == 0) {
      InvalidArgument("the option \"{}\" is not DEVICE.KEY for one of the devices {}", key, Join(known));
    }
  }
}

Known FindDriver(std::string_view device) {
  const std::string_view driver = DriverOf(device);
  const std::string_view index = device.substr(std::min(driver.size() + 1, device.size()));
  if (driver == device || (!index.empty() && index.size() < 6 && index.find_first_not_of("0123456789") == index.npos)) {
    if (FindBuiltIn(driver) != nullptr) return {std::string(driver)};
    for (Known& known : KnownDrivers()) {
      if (known.name == driver) return known;
    }
  }
  InvalidArgument("there is no device \"{}\"; there are {}", device, Join(KnownNames()));
}

/// The driver, which may describe itself as not available.
std::shared_ptr<const Driver> Open(const std::string& name, const DeviceOptions& options) try {
  RequireKnownDevices(options);
  DriverOptions own = OptionsFor(name, options);
#if TRIGA_WITH_COMPILER
  if (name == rknn::kDeviceName && own.contains("target")) return rockchip::OpenCompiler(own);
#endif
  const Known driver = FindDriver(name);
  const bool built_in = FindBuiltIn(driver.name) != nullptr;
  if (TakeFlag(own, name, "isolate", !built_in)) return isolation::OpenDriver({name, driver.library}, std::move(own));
  if (built_in) return OpenBuiltIn(name, own);
  if (driver.library.empty()) InvalidArgument("only the system-wide service has {}, so it must stay isolated", name);
  return plugin::OpenDriver({name, driver.library}, own);
} catch (const Error& error) {
  if (error.code() != ErrorCode::kDevice) throw;
  return std::make_shared<UnavailableDriver>(name, error.what());
}

std::string WhyUnavailable(const DeviceInfo& info) {
  return fmt::format("{} is not available: {}", info.name, info.reason);
}

Drivers OpenAutomatic(const DeviceOptions& options) {
  Drivers drivers;
  for (const Known& known : KnownDrivers()) {
    if (known.manual) continue;
    // Every installation has this driver, and few machines its chip.
    if (known.name == rknn::kDeviceName && os::RockchipNames().empty() && OptionsFor(known.name, options).empty())
      continue;
    std::shared_ptr<const Driver> driver = Open(known.name, options);
    if (const DeviceInfo info = driver->Describe(); info.available && info.automatic) drivers.push_back(driver);
  }
  return drivers;
}

}  // namespace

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

std::shared_ptr<const Driver> OpenBuiltIn(const std::string& name, const DriverOptions& options) {
  const BuiltIn* built_in = FindBuiltIn(FindDriver(name).name);
  if (built_in && built_in->name == name) return built_in->open(options);
  if (!built_in || !built_in->open_numbered) InvalidArgument("there is no device \"{}\"", name);
  return built_in->open_numbered(options, std::stoi(name.substr(built_in->name.size() + 1)));
}

std::string LibraryOf(const std::string& driver) {
  if (FindBuiltIn(driver) != nullptr) return {};
  for (const plugin::PluginFile& file : plugin::FindPlugins()) {
    if (file.name == driver) return file.path;
  }
  InvalidArgument("libtriga_driver_{}.so is neither beside Triga's library nor on TRIGA_DRIVER_PATH", driver);
}

std::vector<DeviceInfo> ListDevices(const DeviceOptions& options) {
  std::vector<DeviceInfo> devices;
  for (const std::string& name : KnownNames()) {
    devices.push_back(Open(name, options)->Describe());
    const BuiltIn* built_in = FindBuiltIn(name);
    for (int index = 1; built_in && built_in->open_numbered && devices.back().available; ++index) {
      const DeviceInfo next = Open(fmt::format("{}:{}", name, index), options)->Describe();
      if (!next.available) break;
      devices.push_back(next);
    }
  }
  return devices;
}

std::shared_ptr<const Driver> OpenDevice(const std::string& name, const DeviceOptions& options) {
  std::shared_ptr<const Driver> driver = Open(name, options);
  if (const DeviceInfo info = driver->Describe(); !info.available)
    throw Error(ErrorCode::kDevice, WhyUnavailable(info));
  return driver;
}

void ReopenForMatMul(Drivers& drivers, std::span<const package::Extra> extras, bool listed, DeviceOptions options) {
  for (std::shared_ptr<const Driver>& driver : drivers) {
    const DeviceInfo info = driver->Describe();
    if (!info.offline_only || !info.has_matmul || FindExtra(extras, info, kRegionKind)) continue;
    options[fmt::format("{}.{}", info.name, kMatMulOnlyOption)] = "1";
    std::shared_ptr<const Driver> reopened = Open(info.name, options);
    if (const DeviceInfo now = reopened->Describe(); now.available && (listed || now.automatic)) driver = reopened;
  }
}

Drivers OpenCompilers(const std::string& chip, const DeviceOptions& options) {
  const auto open_for_chip = [&](const std::string& driver) {
    DeviceOptions for_chip = options;
    for_chip[driver + ".target"] = chip;
    return OpenDevice(driver, for_chip);
  };
  if (std::ranges::count(rknn::kChips, chip) > 0) return {open_for_chip(std::string(rknn::kDeviceName))};
  Drivers compilers;
  std::vector<std::string> offers = {fmt::format("\n  {}: {}", rknn::kDeviceName, Join(rknn::kChips))};
  for (const Known& driver : KnownDrivers()) {
    if (driver.library.empty() || driver.name == rknn::kDeviceName) continue;
    const DeviceInfo info = Open(driver.name, options)->Describe();
    const std::string offer = info.targets.empty() ? info.reason : Join(info.targets);
    if (!offer.empty()) offers.push_back(fmt::format("\n  {}: {}", driver.name, offer));
    if (std::ranges::count(info.targets, chip) > 0) compilers.push_back(open_for_chip(driver.name));
  }
  if (compilers.empty()) InvalidArgument("no driver here compiles for \"{}\"{}", chip, Join(offers, ""));
  return compilers;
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
