#pragma once

#include <initializer_list>

#include "base/function_ref.h"
#include "ir/elements.h"

// The ways in which reference loops step through tensors.
namespace triga {

/// Goes through the elements of a shape in row-major order, in runs that are evenly spaced in each of up to three
/// operands. Neighbouring axes are merged where every operand allows, so the runs are as long as they can be.
class Walk {
 public:
  static constexpr int kMaxOperands = 3;

  struct Run {
    int64_t position = 0;  ///< Of its first element in the shape.
    int64_t length = 1;
    Stretch operands[kMaxOperands];
  };

  /// `strides` has, for each operand, its stride along each axis of `shape`.
  Walk(const Shape& shape, std::initializer_list<Shape> strides);

  /// Splits runs that are longer than `longest`.
  void ForEachRun(int64_t longest, FunctionRef<void(const Run&)> visit) const;

 private:
  struct Axis {
    int64_t length;
    int64_t strides[kMaxOperands];
  };

  Axis axes_[kMaxRank + 1];  ///< The innermost comes first.
  int count_ = 1;
  int64_t elements_;
};

/// A dense tensor seen as [outer, length, inner], around one of its axes.
struct AroundAxis {
  AroundAxis(const Shape& shape, int axis)
      : outer(shape.Product(0, axis)), length(shape[axis]), inner(shape.Product(axis + 1, shape.rank())) {}

  /// Calls visit(outer_index, inner_index) for each line of elements along the axis.
  void ForEachLine(const auto& visit) const {
    for (int64_t o = 0; o < outer; ++o) {
      for (int64_t i = 0; i < inner; ++i) visit(o, i);
    }
  }

  int64_t Offset(int64_t outer_index, int64_t index, int64_t inner_index) const {
    return (outer_index * length + index) * inner + inner_index;
  }

  int64_t outer;
  int64_t length;
  int64_t inner;
};

/// The sum of a[i] * b[i]. Four partial sums keep the processor's adders busy.
template <class T>
T Dot(const T* a, const T* b, int64_t length) {
  T sums[4] = {};
  int64_t i = 0;
  for (; i + 4 <= length; i += 4) {
    sums[0] += a[i] * b[i];
    sums[1] += a[i + 1] * b[i + 1];
    sums[2] += a[i + 2] * b[i + 2];
    sums[3] += a[i + 3] * b[i + 3];
  }
  T total = (sums[0] + sums[2]) + (sums[1] + sums[3]);
  for (; i < length; ++i) total += a[i] * b[i];
  return total;
}

/// The elements of `operand` less those of `zero_point`, which broadcasts to it or is omitted, as float64.
Array Centered(const TensorView& operand, const TensorView& zero_point);

}  // namespace triga
