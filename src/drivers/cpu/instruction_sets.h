#pragma once

#include <vector>

#include "drivers/cpu/kernels/kernels.h"

namespace triga::cpu {

/// The kernels of each instruction set that this processor can run, the fastest last. Tests walk the same list.
const std::vector<Kernels>& RunnableKernels();

}  // namespace triga::cpu
