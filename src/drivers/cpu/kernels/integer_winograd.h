#pragma once

#include "drivers/cpu/kernels/kernels.h"

namespace triga::cpu {

/// A WinogradKernel for 8-bit operands, with the very sums of the plain algorithm. It is for processors that widen
/// bytes to multiply them anyway, so that the points' 16 bits cost nothing more.
struct IntegerWinogradKernel {
  /// Four times a sum must fit in 32 bits.
  static constexpr int64_t kMostInputs = INT32_MAX / (4 * 9 * 255 * 128);

  int outputs = 0;
  /// `count` is whole vectors of 16 bits. The weights' zero point must be 0.
  void (*transform_weights)(Rows<const int8_t> taps, Rows<int16_t> points, int64_t count) = nullptr;
  /// Takes off the zero point. Writes whole vectors of 16 bits.
  void (*transform_input)(const Pixels<const void>& image, const Encoding&, int64_t top, int64_t left, int64_t channels,
                          Rows<int16_t> points) = nullptr;
  /// For panels of 16-bit weights that are laid out as those of Kernels::integer.
  void (*multiply)(const PanelProduct&, const Rows<int32_t>& sums) = nullptr;
  /// Replaces the first points by the tile's pixels as floats, row by row: clamp(exact * scales + offsets).
  /// `channels` is whole vectors.
  void (*transform_output)(Rows<int32_t> points, int64_t channels, const float* scales, const float* offsets,
                           Bounds bounds) = nullptr;
};

}  // namespace triga::cpu
