#pragma once

#include "device/driver.h"

namespace triga::opencl {

/// The device `opencl` for index 0, and `opencl:N` for the others; GPUs come first. One that is not there describes
/// itself as unavailable, with the reason. docs/opencl.md lists the options.
std::unique_ptr<Driver> OpenDriver(const DriverOptions& options, int index = 0);

/// How many devices OpenDriver can open.
int CountDevices(const DriverOptions& options);

}  // namespace triga::opencl
