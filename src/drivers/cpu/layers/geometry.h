#pragma once

#include <algorithm>

#include "base/rounding.h"
#include "drivers/cpu/layer.h"

namespace triga::cpu {

/// A window over a channels-last tensor of one or two spatial axes, seen as having two.
struct Geometry {
  /// A single axis becomes the rows, or with `single_is_columns` the columns. `windowed` is anything with Along.
  template <class Windowed>
  static Geometry Of(const Windowed& windowed, const Shape& input, bool single_is_columns = false) {
    Geometry geometry{.images = input[0], .channels = input.back(), .pixel_step = input.back()};
    if (input.rank() == 4) geometry.x = windowed.Along(1, input[2]);
    (input.rank() == 3 && single_is_columns ? geometry.x : geometry.y) = windowed.Along(0, input[1]);
    return geometry;
  }

  template <class Windowed>
  static Geometry Of(const Windowed& windowed, const Binding& binding, TensorId input, bool single_is_columns = false) {
    Geometry geometry = Of(windowed, binding.ShapeOf(input), single_is_columns);
    geometry.pixel_step = binding.PixelStep(input);
    return geometry;
  }

  /// The beginnings of the LineWork of a layer that slides this window over `input`.
  LineWork Lines(TensorId input) const { return {.reads = {{input, y}}, .images = images, .lines = y.output}; }

  int64_t input_pixels() const { return y.input * x.input; }
  int64_t output_pixels() const { return y.output * x.output; }

  int64_t images = 1;
  WindowAxis y;
  WindowAxis x;
  int64_t channels = 0;    ///< Of the input.
  int64_t pixel_step = 0;  ///< The same. More than `channels` if the input is nested.
};

/// How many input cells, padding included, lie under `outputs` neighbouring windows.
inline int64_t Reach(const WindowAxis& axis, int64_t outputs) {
  return (outputs - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1;
}

/// The taps of the window at `output` that fall within cells `low` up to `high` of the input.
struct Taps {
  Taps(const WindowAxis& axis, int64_t output, int64_t low, int64_t high) {
    const int64_t origin = output * axis.stride - axis.before;
    const auto taps_before = [&](int64_t limit) {
      if (limit <= origin) return int64_t{0};
      return std::min(axis.kernel, axis.dilation == 1 ? limit - origin : CeilDiv(limit - origin, axis.dilation));
    };
    first = taps_before(low);
    count = taps_before(high) - first;
    cell = count > 0 ? origin + first * axis.dilation : 0;
  }
  Taps(const WindowAxis& axis, int64_t output) : Taps(axis, output, 0, axis.input) {}

  int64_t first;
  int64_t count;
  int64_t cell;  ///< Under the first of them.
};

}  // namespace triga::cpu
