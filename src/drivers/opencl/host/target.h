#pragma once

#include "drivers/opencl/host/device.h"
#include "ir/dtype.h"

namespace triga::opencl {

/// Which form of the kernels to use.
struct Style {
  /// The form that suits `hardware`, in float32.
  static Style For(const Hardware& hardware);

  /// The type in which kernels keep real numbers.
  DType storage() const { return half ? DType::kFloat16 : DType::kFloat32; }

  bool gpu = true;      ///< Small tiles, and sums shared within a work group; otherwise wide vectors and no barriers.
  bool images = false;  ///< Weights are read as images.
  bool half = false;
  double tuning_seconds = 0;  ///< The most that binding one region may spend on tuning.
};

/// Where and how a region runs.
struct Target {
  std::shared_ptr<Device> device;
  Style style;
  Cache cache;
};

}  // namespace triga::opencl
