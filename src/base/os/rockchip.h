#pragma once

#include <string>
#include <vector>

namespace triga::os {

/// Rockchip's names in the device tree under `root`, such as "rk3588"; none on any other machine. It costs
/// microseconds, where asking the NPU's driver starts a process.
std::vector<std::string> RockchipNames(const std::string& root = {});

}  // namespace triga::os
