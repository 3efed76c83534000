#pragma once

#include "ir/graph.h"

// Checks that actual tensors are what a graph says they are.
namespace triga {

/// The product of the lengths that are known and not 0. Loops and strides grow with it even in an empty tensor.
double ExtentOf(const Shape& shape);

/// Throws kLimit if the extent of a tensor is past kMaxTensorBytes. Every tensor of a graph has passed this, so no sum
/// or product of a few of its lengths overflows.
void CheckSize(const TensorView& type);

/// Throws kInvalidArgument unless there is one view for each input of `graph`, of its type and of a known shape that
/// it allows.
void CheckInputsFit(const Graph& graph, std::span<const TensorView> inputs);

/// Throws kInvalidModel, naming the node, unless what was inferred for its outputs agrees with their tensors.
void CheckOutputsFit(const Graph& graph, const Node& node, Operands outputs);

/// Throws kInvalidModel unless the scales and zero points of a quantized tensor suit its type and shape.
void CheckQuantization(const Tensor& tensor);

}  // namespace triga
