#pragma once

#include "drivers/opencl/host/launch.h"
#include "drivers/opencl/kernels/arguments.h"

namespace triga::opencl {

struct ProductSize {
  const ProductArguments& arguments;
  int64_t members;  ///< Of the batch.
  bool depthwise;
};

/// Sets the width, the grids and the problem of a launch of `product`.
void ChooseGrids(const Target& target, const ProductSize& size, Launch& launch);

}  // namespace triga::opencl
