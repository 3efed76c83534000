#pragma once

#include "ir/graph.h"

namespace triga {

/// The quantization that a node which only moves elements gives its output, of shape `output`; null for none.
/// Throws kUnsupported where no quantization would describe the result.
std::shared_ptr<const Quantization> MovedQuantization(const Graph& graph, const Node& node, const Shape& output);

}  // namespace triga
