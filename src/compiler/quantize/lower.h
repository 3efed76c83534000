#pragma once

#include "compiler/quantize/calibration.h"

namespace triga::quantize {

/// For each of the plan's layers.
using Precisions = std::map<NodeId, Precision>;

/// A tensor of the float graph, and the integer one that stands for it.
struct QuantizedTensor {
  TensorId original;
  TensorId stored;
  NodeId layer;  ///< kNone for an input of the graph.
};

struct QuantizedGraph {
  Graph graph;  ///< It still has the tensors that it no longer uses.
  std::vector<QuantizedTensor> tensors;
};

/// Builds the integer graph.
QuantizedGraph Lower(const Calibration& calibration, const Precisions& precisions);

}  // namespace triga::quantize
