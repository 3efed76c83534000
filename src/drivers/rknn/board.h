#pragma once

#include <string>

#include "drivers/rknn/chip.h"

// What /proc, /sys and /dev under `root` say, before Rockchip's library is touched: it gives -1 for every cause.
// Each check throws kDevice with the cause and the remedy.
namespace triga::rknn {

const Chip& DetectChip(const std::string& root);

/// Requires Rockchip's kernel driver, and the permission to use it.
void RequireKernelDriver(const std::string& root);

/// As "0.9.8"; empty if this user cannot read it.
std::string KernelDriverVersion(const std::string& root);

/// Passes a version that is not known.
void RequireRecentKernelDriver(const std::string& version);

}  // namespace triga::rknn
