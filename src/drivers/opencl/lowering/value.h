#pragma once

#include <optional>

#include "drivers/opencl/host/launch.h"

namespace triga::opencl {

/// A size or an offset as the kernels' 32-bit int. Throws kDevice past 2^30, which leaves them room to round up.
int Narrow(int64_t value);

/// A tensor on the device: element (i0, i1, ...) is at offset + i0 * strides[0] + i1 * strides[1] + ... of a block.
/// Transposes, slices and broadcasts only make another Value; whoever reads it follows the strides or asks for a copy.
struct Value {
  /// The whole of `block`, in row-major order.
  static Value Filling(std::shared_ptr<Block> block, DType dtype, const Shape& shape);

  explicit operator bool() const { return block != nullptr; }
  /// Whether it is row-major from the start of its block.
  bool dense() const;

  /// Axis i of the result is axis permutation[i] of this.
  Value Permuted(const Ints& permutation) const;
  Value Sliced(int axis, int64_t begin, int64_t length) const;
  Value BroadcastTo(const Shape& to) const;
  /// Nothing if no strides can express it.
  std::optional<Value> Reshaped(const Shape& to) const;

  std::shared_ptr<Block> block;
  DType dtype = DType::kNone;  ///< As stored, which for real numbers need not be the tensor's type.
  Shape shape;
  Shape strides;
  int64_t offset = 0;
};

/// The permutation that undoes `permutation`.
Ints Inverse(const Ints& permutation);

/// The fewest axes that walk several values of one shape together, innermost first.
struct Axes {
  /// Takes the first `rank` axes of each value.
  Axes(std::span<const Value> values, int rank);

  Ints lengths;
  std::vector<Ints> strides;  ///< For each value.
};

}  // namespace triga::opencl
