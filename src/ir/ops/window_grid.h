#pragma once

#include <algorithm>
#include <array>

#include "base/rounding.h"
#include "ir/ops/window.h"
#include "ir/tensor.h"

// What the shape rules and loops of convolution and pooling share.
namespace triga {

/// [N, spatial..., C] for `window` slid over `x`. Checks both, and that no pad is negative.
Shape SlidShape(const Window& window, const TensorView& x);

/// A window over three spatial axes, the leading ones of length 1 if it has fewer. Cells and taps are numbered in
/// row-major order.
class WindowGrid {
 public:
  WindowGrid(const Window& window, const Shape& x);
  /// `axes` is called with each axis of the window, and gives its WindowAxis.
  WindowGrid(int rank, const auto& axes) {
    for (int axis = 0; axis < rank; ++axis) axes_[axis + 3 - rank] = axes(axis);
  }

  int64_t input_cells() const { return axes_[0].input * axes_[1].input * axes_[2].input; }
  int64_t output_cells() const { return axes_[0].output * axes_[1].output * axes_[2].output; }
  int64_t taps() const { return axes_[0].kernel * axes_[1].kernel * axes_[2].kernel; }

  /// Calls visit(tap, input_cell) for each tap of an output cell that lies in the input.
  void ForEachTap(int64_t output_cell, const auto& visit) const {
    const auto [depth, row, column] = Place(output_cell, false);
    for (int64_t i = depth.first; i < depth.end; ++i) {
      for (int64_t j = row.first; j < row.end; ++j) {
        const int64_t tap = (i * axes_[1].kernel + j) * axes_[2].kernel;
        const int64_t cell = (depth.Input(i) * axes_[1].input + row.Input(j)) * axes_[2].input;
        for (int64_t k = column.first; k < column.end; ++k) visit(tap + k, cell + column.Input(k));
      }
    }
  }

  /// How many taps of an output cell lie in the input, or in the input and its padding.
  int64_t CountTaps(int64_t output_cell, bool with_padding) const;

 private:
  /// The taps along one axis that count.
  struct Taps {
    int64_t Input(int64_t tap) const { return origin + tap * dilation; }

    int64_t first;
    int64_t end;
    int64_t origin;
    int64_t dilation;
  };

  std::array<Taps, 3> Place(int64_t output_cell, bool with_padding) const;

  WindowAxis axes_[3];
};

}  // namespace triga
