#pragma once

#include <optional>

#include "ir/graph.h"

// Lists of axes and permutations. Axis i of a permuted tensor is axis permutation[i] of the original.
namespace triga::passes {

/// 0, 1, ... up to but without `rank`.
Ints AllAxes(int64_t rank);
/// Valid axes, counted from the front.
Ints NormalizedAxes(Ints axes, int64_t rank);
/// The same in ascending order, each once.
Ints SortedAxes(Ints axes, int64_t rank);
/// The axes that are not among `axes`, in order.
Ints OtherAxes(const Ints& axes, int64_t rank);
bool Contains(const Ints& axes, int64_t axis);

/// values[indices[0]], values[indices[1]], ... If both are permutations, the one that does `values`, then `indices`.
template <class T>
std::vector<T> Permuted(const std::vector<T>& values, const Ints& indices) {
  std::vector<T> result;
  for (const int64_t index : indices) result.push_back(values[index]);
  return result;
}

Ints Inverse(const Ints& permutation);
bool IsIdentity(const Ints& permutation);
/// The permutation that transposes a batch of matrices.
Ints LastTwoSwapped(int64_t rank);
/// Whether permuting a tensor of this shape moves only axes of length 1, and so no element.
bool KeepsElementOrder(const Shape& shape, const Ints& permutation);

/// The permutation of a Transpose node, spelled out. Empty if the rank is unknown.
Ints PermutationOf(const Graph& graph, const Node& transpose);
/// The axes that a Slice node cuts, counted from the front and in the order of its operands, if they are known.
std::optional<Ints> SlicedAxes(const Graph& graph, const Node& slice);
bool HasUnitSteps(const Graph& graph, const Node& slice);

}  // namespace triga::passes
