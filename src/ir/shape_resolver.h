#pragma once

#include "ir/graph.h"

namespace triga {

/// Every tensor of a graph for one set of input shapes.
struct ResolvedShapes {
  const TensorView& operator[](TensorId id) const { return tensors[id]; }

  /// By TensorId, all of known shape. `data` is set for shape operands and for the outputs of resolved nodes.
  std::vector<TensorView> tensors;
  std::vector<AlignedBytes> storage;
  std::vector<AlignedBytes> updated;  ///< By TensorId: the memory of values that Update has changed.
};

/// Turns the symbolic shapes of a graph without dynamic nodes into actual ones. Drivers bind regions with it.
///
/// A node is *resolved* here, and need not run, if it is a ShapeOf, or if it yields a shape operand, or a short
/// integer vector, from nothing but constants, other resolved nodes and the inputs of NeedsValue.
class ShapeResolver {
 public:
  /// `graph` must outlive this. Reads no large constant.
  explicit ShapeResolver(const Graph& graph);

  bool IsResolved(NodeId node) const { return resolved_[node]; }

  /// Whether shapes depend on the values of graph input `index`, so that Resolve must be given its data.
  bool NeedsValue(size_t index) const { return needs_value_[index]; }

  /// Throws, naming the node, if the inputs do not fit. Fast enough to call for every run.
  ResolvedShapes Resolve(std::span<const TensorView> inputs) const;

  /// Brings what Resolve gave up to date for other inputs, visiting only the nodes that they affect. Returns, by
  /// TensorId, whether a tensor's shape or value has changed, or it takes its elements from one that has.
  std::vector<bool> Update(std::span<const TensorView> inputs, ResolvedShapes& shapes) const;

 private:
  void TakeInputs(std::span<const TensorView> inputs, ResolvedShapes& shapes) const;
  void MarkWhatShapesNeed();
  void MarkShortIntegerResults();

  const Graph& graph_;
  std::vector<bool> resolved_;
  std::vector<bool> needs_value_;
  std::vector<bool> has_value_;      ///< By TensorId: whether Resolve has its data.
  std::vector<TensorId> constants_;  ///< Those of which that is true.
  std::vector<NodeId> unsettled_;    ///< The nodes that are resolved, or whose shapes the graph leaves open.
};

}  // namespace triga
