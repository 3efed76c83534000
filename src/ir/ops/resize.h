#pragma once

#include <memory>

#include "base/aligned_bytes.h"
#include "base/named_enum.h"
#include "ir/op.h"

namespace triga {

TRIGA_NAMED_ENUM(Interpolation, kNearest, kLinear, kCubic)
TRIGA_NAMED_ENUM(Coordinates, kHalfPixel, kHalfPixelSymmetric, kPytorchHalfPixel, kAlignCorners, kAsymmetric,
                 kTfHalfPixelForNearest, kCropAndResize)
TRIGA_NAMED_ENUM(NearestRounding, kPreferFloor, kPreferCeil, kFloor, kCeil)
TRIGA_NAMED_ENUM(AspectRatio, kStretch, kNotLarger, kNotSmaller)

/// Drivers build these tables before any tensor is allocated, so no quota or shortage of memory has stopped them yet.
inline constexpr int64_t kMostResizeSamples = int64_t{1} << 26;

/// How one axis is resampled: output o is the sum over t < taps of weights[o * taps + t] * x[indices[o * taps + t]].
struct AxisSamples {
  /// The indices and weights are uninitialised. Throws kLimit for more than kMostResizeSamples of them.
  AxisSamples(int64_t outputs, int64_t taps_each);

  /// Whether each output is the input at its own place, on an axis of `length`.
  bool ChangeNothing(int64_t length) const;

  int64_t taps;
  std::shared_ptr<AlignedBytes> memory;  ///< Of both tables.
  std::span<int64_t> indices;            ///< All within the axis.
  std::span<float> weights;
  std::vector<bool> outside;  ///< For each output, whether it takes the `fill` value. Only CropAndResize sets any.
};

/// (x, sizes?, scales?, region?) -> x resampled along `axes`, with the meanings of ONNX's Resize.
/// Exactly one of sizes (int64) and scales (float32) is given, with one value for each of `axes`. The region, for
/// CropAndResize, has their starts and then their ends.
struct Resize {
  static constexpr OpTraits kTraits{.name = "Resize", .most_inputs = 4, .shape_operands = 0b1110};
  void Fields(auto& field) {
    field("axes", axes);
    field("interpolation", interpolation);
    field("coordinates", coordinates);
    field("rounding", rounding);
    field("aspect_ratio", aspect_ratio);
    field("cubic_a", cubic_a);
    field("exclude_outside", exclude_outside);
    field("antialias", antialias);
    field("fill", fill);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  /// The samples along axes[index], given every operand's values but those of x. Drivers build their tables from this,
  /// so that the coordinate rules are written once.
  AxisSamples Samples(Operands in, size_t index) const;

  Ints axes;  ///< Empty means all, in order.
  Interpolation interpolation = Interpolation::kNearest;
  Coordinates coordinates = Coordinates::kHalfPixel;
  NearestRounding rounding = NearestRounding::kPreferFloor;
  AspectRatio aspect_ratio = AspectRatio::kStretch;
  float cubic_a = -0.75f;
  bool exclude_outside = false;
  bool antialias = false;
  float fill = 0;
};

}  // namespace triga
