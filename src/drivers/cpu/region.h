#pragma once

#include "device/driver.h"
#include "drivers/cpu/kernels/kernels.h"

namespace triga::cpu {

/// Lowers a region to layers over one instruction set's kernels, which must outlive the result.
std::unique_ptr<PreparedRegion> PrepareRegion(const Graph& region, const Kernels& kernels,
                                              const PrepareOptions& options);

}  // namespace triga::cpu
