#pragma once

#include <vector>

#include "runtime/placement.h"

namespace triga {

/// One step's share of a graph: a region for one device, or a single dynamic node.
struct GraphPart {
  int device = kNone;
  bool dynamic = false;
  std::vector<NodeId> nodes;  ///< In the graph's order.
  /// Of a region, what it reads from and writes for the rest of the graph; of a dynamic node, its operands and results.
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
};

/// Cuts a placed graph into few parts, in an order in which they can run, leaving out nodes that nothing needs.
///
/// A region also ends where a shape depends on data that it computes. That data becomes an input of a later region,
/// which is bound once its value is known.
std::vector<GraphPart> Partition(const Graph& graph, std::span<const NodePlace> places);

}  // namespace triga
