#pragma once

#include "device/driver.h"

namespace triga::rockchip {

/// How the board's driver for that chip describes itself, as far as placement cares.
DeviceInfo DescribeChip(std::string chip);

/// The answers that the board's driver gives.
std::vector<std::string> RefusalsOfNpu(const Graph& graph);

/// The host's stand-in for the `rknn` device of another machine: it compiles regions with Rockchip's toolkit, and runs
/// nothing. Its options are `target`, `toolkit` and `keep`. Throws kDevice if the toolkit does not start.
std::unique_ptr<Driver> OpenCompiler(const DriverOptions& options);

}  // namespace triga::rockchip
