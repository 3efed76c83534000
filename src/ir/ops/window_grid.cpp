#include "ir/ops/window_grid.h"

#include "ir/ops/rules.h"

namespace triga {

Shape SlidShape(const Window& window, const TensorView& x) {
  window.Validate();
  Shape shape = ShapeOfRank(x, window.rank() + 2, "the input");
  for (int axis = 0; axis < window.rank(); ++axis) {
    if (window.pads_before[axis] < 0 || window.pads_after[axis] < 0) InvalidModel("a pad may not be negative");
    shape[axis + 1] = window.Along(axis, shape[axis + 1]).output;
  }
  return shape;
}

WindowGrid::WindowGrid(const Window& window, const Shape& x)
    : WindowGrid(window.rank(), [&](int axis) { return window.Along(axis, x[axis + 1]); }) {}

int64_t WindowGrid::CountTaps(int64_t output_cell, bool with_padding) const {
  int64_t count = 1;
  for (const Taps& along : Place(output_cell, with_padding)) count *= std::max<int64_t>(0, along.end - along.first);
  return count;
}

std::array<WindowGrid::Taps, 3> WindowGrid::Place(int64_t output_cell, bool with_padding) const {
  std::array<Taps, 3> result;
  for (int index = 2; index >= 0; --index) {
    const WindowAxis& axis = axes_[index];
    const int64_t origin = output_cell % axis.output * axis.stride - axis.before;
    output_cell /= axis.output;
    const auto taps_before = [&](int64_t input) {
      return std::min(axis.kernel, CeilDiv(std::max<int64_t>(0, input - origin), axis.dilation));
    };
    result[index] = {with_padding ? 0 : taps_before(0), taps_before(axis.input + (with_padding ? axis.after : 0)),
                     origin, axis.dilation};
  }
  return result;
}

}  // namespace triga
