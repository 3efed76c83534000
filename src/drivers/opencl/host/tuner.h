#pragma once

#include <span>

#include "drivers/opencl/host/launch.h"

namespace triga::opencl {

/// A kernel for each launch, on the grid that is fastest on this device. Overwrites what the launches write.
///
/// Choices are kept in the target's cache. New problems are timed, the largest first, until the style's tuning_seconds
/// are spent; the rest keep their first grid until a later call brings more time.
std::vector<Kernel> TuneKernels(const Target& target, std::span<const Launch> launches);

}  // namespace triga::opencl
