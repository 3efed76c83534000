#pragma once

#include <functional>

#include "ir/graph.h"

// What the steps of quantization ask of a float graph, and the small changes that they make to it.
namespace triga::quantize {

/// Whether the tensor is float32 and not a constant.
bool IsFloatActivation(const Graph& graph, TensorId id);

/// Whether the node picks from a constant float32 matrix, such as one of embeddings.
bool ReadsTable(const Graph& graph, const Node& node);

/// The operator with `change` applied to a copy of each graph that it holds.
Op WithChangedBodies(const Op& op, const std::function<void(Graph&)>& change);

/// The length of the last axis, or 1 if that is not known.
int64_t ChannelsOf(const Shape& shape);

/// Adds a constant like `like`, with other values.
TensorId AddConstant(Graph& graph, Tensor like, const std::vector<float>& values);

}  // namespace triga::quantize
