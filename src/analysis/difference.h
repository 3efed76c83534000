#pragma once

#include "ir/tensor.h"

namespace triga {

/// How far a tensor is from the one that was expected. A wrong shape, NaN or infinity makes both measures infinite.
struct Difference {
  /// The root mean square of the errors over that of the expected values, or by itself if those are all 0. For
  /// integers that are not quantized, and for bools, it is the share of elements that differ.
  double relative = 0;
  double largest = 0;  ///< The largest absolute error.
};

/// Compares real values, so either tensor may be quantized.
Difference MeasureDifference(const TensorView& actual, const TensorView& expected);

/// The same for an equalized tensor, after the gain that fits best has been taken out of each of its channels.
Difference MeasureDifferenceUpToGains(const TensorView& actual, const TensorView& expected);

}  // namespace triga
