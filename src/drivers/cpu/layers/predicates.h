#pragma once

#include "drivers/cpu/encoding.h"

// What the kernels take. Decompose splits the nodes that fail these, and the layers ask the same questions.
namespace triga::cpu {

/// Whether the node is a convolution of one or two axes, or a product with a matrix, whose weights and bias are
/// constant and so can be packed once.
bool HasConstantWeights(const Graph& graph, const Node& node);

/// Whether the node has quantized operands and a layer takes them as they are.
bool HasIntegerKernel(const Graph& graph, const Node& node);

/// Whether a Normalize's scale and bias, where it has them, lie along its contiguous axis.
bool HasFusableAffine(const Graph& graph, const Node& node);

}  // namespace triga::cpu
