#pragma once

#include "base/cancellation.h"
#include "ir/graph.h"

namespace triga {

/// Checks the operands and writes each output's dtype and shape. An output that arrives with a quantization keeps it,
/// and its dtype. Errors name the node.
void InferNode(const Node& node, Operands inputs, OutputTypes outputs);

/// Runs the reference loop of a node that is not dynamic, converting quantized and float16 operands around it.
/// Errors name the node.
void EvaluateNode(const Node& node, Operands inputs, Operands outputs);

/// The same for a dynamic node.
void EvaluateNode(const Node& node, Operands inputs, DynamicContext& context);

/// Runs a whole graph with the reference loops, control flow included. The oracle for passes and drivers.
std::vector<Array> Interpret(const Graph& graph, std::span<const TensorView> inputs,
                             const Cancellation* cancellation = nullptr);

}  // namespace triga
