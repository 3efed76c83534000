#pragma once

#include <optional>

#include "ir/shape.h"

namespace triga::cpu {

/// A tensor as [outer][length][inner], with `length` the axes that an operator works along.
struct Along {
  /// Nothing if other axes longer than 1 lie between those listed.
  static std::optional<Along> Axes(const Shape& shape, const Ints& axes) {
    uint32_t listed = 0;
    for (const int64_t axis : axes) listed |= 1U << shape.Axis(axis);
    Along along;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == 1) continue;
      const bool is_listed = listed >> axis & 1;
      if (is_listed && along.inner != 1) return std::nullopt;
      (is_listed ? along.length : along.length == 1 ? along.outer : along.inner) *= shape[axis];
    }
    return along;
  }

  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
};

}  // namespace triga::cpu
