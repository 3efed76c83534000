#pragma once

#include "runtime/device.h"

namespace triga {

/// Each driver with what it says of itself now.
inline std::vector<Device> DescribeDevices(const Drivers& drivers) {
  std::vector<Device> devices;
  for (const auto& driver : drivers) devices.push_back({driver, driver->Describe()});
  return devices;
}

}  // namespace triga
