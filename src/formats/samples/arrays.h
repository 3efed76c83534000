#pragma once

#include <span>

#include "formats/samples/input.h"

namespace triga::samples {

/// A copy whose n-th axis is axis `order[n]` of `from`.
Array Permuted(const TensorView& from, std::span<const int> order);

/// The numbers of `from` in the type of `input`. Floats are quantized if the input is. Otherwise an integer input
/// refuses a number that it cannot hold exactly.
Array Converted(const TensorView& from, const Input& input);

/// The layout of an input of three or four axes. Throws kInvalidArgument unless its shape or `options` settle it.
Layout LayoutOf(const Input& input, const ReadOptions& options);

}  // namespace triga::samples
