#pragma once

#include "base/named_enum.h"
#include "ir/shape.h"

namespace triga {

/// Same pads so that the output is the input divided by the stride, rounded up. Upper puts an odd cell at the end.
TRIGA_NAMED_ENUM(Padding, kExplicit, kSameUpper, kSameLower)

/// A window along one axis, with the input's length known. Output o reads input o * stride + k * dilation - before.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;
};

/// How a kernel slides over the spatial axes of a channels-last tensor [N, spatial..., C].
/// Each list has one value for each spatial axis, of which there are one to three.
struct Window {
  /// Stride 1, no dilation and no padding.
  static Window Of(const Ints& kernel);

  int rank() const { return static_cast<int>(kernel.size()); }
  /// Throws kInvalidModel unless the lists agree in length and their values are in range.
  void Validate() const;
  /// For spatial axis `axis`. With an unknown `input`, the output and Same padding are unknown.
  WindowAxis Along(int axis, int64_t input) const;

  void Fields(auto& field) {
    field("kernel", kernel);
    field("strides", strides);
    field("dilations", dilations);
    field("pads_before", pads_before);
    field("pads_after", pads_after);
    field("padding", padding);
    field("ceil_mode", ceil_mode);
  }

  Ints kernel;
  Ints strides;
  Ints dilations;
  Ints pads_before;
  Ints pads_after;
  Padding padding = Padding::kExplicit;
  bool ceil_mode = false;  ///< Also counts a last window that overhangs the padding, if it starts before the end pad.
};

}  // namespace triga
