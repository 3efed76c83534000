#pragma once

#include <unordered_map>

#include "ir/graph.h"
#include "passes/length.h"

namespace triga::passes {

using SymbolicShape = std::vector<Length>;
/// The lengths of a shape, or the elements of a short integer vector, of which some may be beyond telling.
using PartialLengths = std::vector<std::optional<Length>>;

/// Follows unknown lengths through a graph and its arithmetic on shapes, so that a rule can tell what a Reshape does to
/// the axes of a tensor whose size is not yet known.
class Lengths {
 public:
  explicit Lengths(const Graph& graph) : graph_(graph) {}

  /// Learns about the outputs of `node`. Nodes must come in order.
  void Follow(const Node& node);

  /// Empty if the rank is unknown.
  SymbolicShape Of(TensorId id);
  /// Whether both tensors have the same shape in every run.
  bool Same(TensorId a, TensorId b);
  /// Empty unless the tensor is a short vector of integers, or one integer.
  PartialLengths Values(TensorId id) const;

 private:
  PartialLengths OutputShape(const Node& node);
  PartialLengths OutputValues(const Node& node);
  PartialLengths Partial(TensorId id);
  PartialLengths Reshaped(const Node& node);
  PartialLengths Sliced(const Node& node);
  PartialLengths Multiplied(const Node& node);
  SymbolicShape Record(TensorId id, const PartialLengths& lengths);

  const Graph& graph_;
  std::unordered_map<TensorId, SymbolicShape> shapes_;
  std::unordered_map<TensorId, PartialLengths> values_;
  int32_t next_symbol_ = 0;
};

}  // namespace triga::passes
