#include "bridges/nnapi/devices.h"

#include <algorithm>
#include <cstdlib>

#include "bridges/nnapi/result.h"

namespace triga::bridge {
namespace {

nnapi::DeviceKind KindOf(const Device& device) {
  if (device.kind == "cpu") return nnapi::DeviceKind::kCpu;
  if (device.kind == "gpu") return nnapi::DeviceKind::kGpu;
  return device.kind == "npu" ? nnapi::DeviceKind::kAccelerator : nnapi::DeviceKind::kOther;
}

}  // namespace

const std::vector<NnapiDevice>& AvailableDevices() {
  static const std::vector<NnapiDevice> devices = [] {
    std::vector<NnapiDevice> available;
    for (const Device& device : Devices(SettingsFromEnvironment().ToOptions())) {
      if (device.available) available.push_back({device.name, "triga-" + device.name, KindOf(device)});
    }
    return available;
  }();
  return devices;
}

Settings SettingsFromEnvironment() {
  Settings settings;
  // A driver's option may name a library to load, so a set-user-ID program must not heed it.
  if (const char* pairs = secure_getenv("TRIGA_NNAPI_OPTIONS")) settings.SetAll(pairs);
  return settings;
}

Settings SettingsForDevices(const std::vector<const NnapiDevice*>& devices) {
  RequireData(!devices.empty(), "the list of devices is empty");
  Settings settings = SettingsFromEnvironment();
  settings.devices.clear();
  for (const NnapiDevice* device : devices) {
    RequireData(std::count(devices.begin(), devices.end(), device) == 1, "a device is listed twice");
    settings.devices.push_back(Given(device).name);
  }
  return settings;
}

}  // namespace triga::bridge
