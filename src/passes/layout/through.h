#pragma once

#include "passes/rewriter.h"

// How each operator is computed before a Transpose instead of after it.
namespace triga::passes {

/// Stands for Transpose(source, permutation).
struct Permutable {
  TensorId source = kNone;
  Ints permutation;
};

/// How many of the node's first operands share the axes of its result, and so must change layout together.
size_t OperandsInLayout(const Node& node);

/// Adds the nodes that compute the result of `node` from `operand.source`, where `operand` is one of its operands in
/// layout. Adds none, and gives nothing, if the operator does not allow it.
std::optional<Permutable> ComputeBeforeTranspose(Rewriter& rewriter, const Node& node, const Permutable& operand);

/// The same for Reshape, Squeeze and Unsqueeze. Axes that are not neighbours in the source can be merged only after
/// another Transpose, which is added if it lets the result be in the order of axes `wanted`, and that is not empty.
std::optional<Permutable> ReshapeBeforeTranspose(Rewriter& rewriter, const Node& node, const Permutable& operand,
                                                 const Ints& wanted);

}  // namespace triga::passes
