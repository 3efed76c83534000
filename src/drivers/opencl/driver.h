#pragma once

#include "device/driver.h"

namespace triga::opencl {

/// The `opencl` device. If there is none, it describes itself as unavailable, with the reason. Its options are
/// `library`, `weights` and `tuning_seconds`; docs/opencl.md explains them.
std::unique_ptr<Driver> OpenDriver(const DriverOptions& options);

/// The same for `opencl:index`. Devices count from 0, GPUs first.
std::unique_ptr<Driver> OpenNumberedDriver(const DriverOptions& options, int index);

}  // namespace triga::opencl
