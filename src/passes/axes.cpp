#include "passes/axes.h"

#include <algorithm>
#include <numeric>

#include "ir/ops/movement.h"

namespace triga::passes {

Ints AllAxes(int64_t rank) {
  Ints axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Ints NormalizedAxes(Ints axes, int64_t rank) {
  for (int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  return axes;
}

Ints SortedAxes(Ints axes, int64_t rank) {
  axes = NormalizedAxes(std::move(axes), rank);
  std::sort(axes.begin(), axes.end());
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return axes;
}

Ints OtherAxes(const Ints& axes, int64_t rank) {
  Ints others = AllAxes(rank);
  std::erase_if(others, [&](int64_t axis) { return Contains(axes, axis); });
  return others;
}

bool Contains(const Ints& axes, int64_t axis) { return std::find(axes.begin(), axes.end(), axis) != axes.end(); }

Ints Inverse(const Ints& permutation) {
  Ints inverse(permutation.size());
  for (int64_t axis = 0; axis < std::ssize(permutation); ++axis) inverse[permutation[axis]] = axis;
  return inverse;
}

bool IsIdentity(const Ints& permutation) { return std::is_sorted(permutation.begin(), permutation.end()); }

Ints LastTwoSwapped(int64_t rank) {
  Ints permutation = AllAxes(rank);
  std::swap(permutation[rank - 2], permutation[rank - 1]);
  return permutation;
}

bool KeepsElementOrder(const Shape& shape, const Ints& permutation) {
  Ints moved = permutation;
  std::erase_if(moved, [&](int64_t axis) { return shape[axis] == 1; });
  return IsIdentity(moved);
}

Ints PermutationOf(const Graph& graph, const Node& transpose) {
  const Shape& shape = graph[transpose.inputs[0]].shape;
  if (!shape.ranked()) return {};
  const Ints& given = transpose.op.As<Transpose>()->permutation;
  if (!given.empty()) return NormalizedAxes(given, shape.rank());
  const Ints axes = AllAxes(shape.rank());
  return {axes.rbegin(), axes.rend()};
}

std::optional<Ints> SlicedAxes(const Graph& graph, const Node& slice) {
  const Shape& shape = graph[slice.inputs[0]].shape;
  const int64_t count = graph[slice.inputs[1]].shape.elements();
  if (!shape.ranked()) return {};
  if (slice.input(3) == kNone)
    return count == kUnknown || count > shape.rank() ? std::optional<Ints>() : AllAxes(count);
  if (!graph.IsConstant(slice.inputs[3])) return {};
  Ints axes = ToInts(graph[slice.inputs[3]].view());
  for (int64_t& axis : axes) axis = shape.Axis(axis);
  return axes;
}

bool HasUnitSteps(const Graph& graph, const Node& slice) {
  if (!graph.IsConstant(slice.input(4))) return slice.input(4) == kNone;
  const Ints steps = ToInts(graph[slice.inputs[4]].view());
  return std::all_of(steps.begin(), steps.end(), [](int64_t step) { return step == 1; });
}

}  // namespace triga::passes
