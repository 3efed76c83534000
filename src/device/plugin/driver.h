#pragma once

#include "device/driver.h"

namespace triga::plugin {

/// A device of a library that is written against triga/driver.h.
struct PluginDevice {
  std::string name;  ///< As users list it: "example", "example:1".
  std::string library;
  /// Whether writing to an input crashes the driver, which is better than spoiling the run's repetition elsewhere,
  /// provided that the driver is in a process of its own.
  bool protect_inputs = false;
};

/// Loads the library into this process. With the option `target` the device only compiles, for that chip.
/// Throws kDevice if the library is no driver or cannot open the device, and kInvalidArgument if it refuses an option.
std::unique_ptr<Driver> OpenDriver(const PluginDevice& device, const DriverOptions& options);

}  // namespace triga::plugin
