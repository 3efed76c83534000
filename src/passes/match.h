#pragma once

#include "ir/ops/elementwise.h"
#include "passes/rewriter.h"

// Questions that several rules ask of a graph.
namespace triga::passes {

/// The values of an integer constant that is short enough to hold axes or pads; nothing for any other tensor, or for
/// kNone.
std::optional<Ints> ConstantInts(const Rewriter& rewriter, TensorId id);
/// The value of a float32 constant with one element.
std::optional<float> ConstantScalar(const Rewriter& rewriter, TensorId id);

/// Whether `operand` surely broadcasts to a tensor of shape `shape` and leaves that shape as it is.
bool BroadcastsTo(const Shape& operand, const Shape& shape);
bool SameStorage(const Tensor& a, const Tensor& b);
bool IsQuantizedPerAxis(const Tensor& tensor);

/// Whether the node's first output and first `operands` inputs are float32. A quantized tensor is a rounding point of
/// the model, which no rule may remove.
bool ComputesInFloat(const Rewriter& rewriter, const Node& node, size_t operands);

/// The float32 node that writes `id`, if it is of that kind and has no activation.
const Node* BinaryProducer(const Rewriter& rewriter, TensorId id, BinaryKind kind);
const Node* UnaryProducer(const Rewriter& rewriter, TensorId id, FunctionKind kind);

/// The quantized tensor whose real values `id` holds, or kNone.
TensorId QuantizedSource(const Rewriter& rewriter, TensorId id);
/// Whether `id` is a constant, or will be one if it is dequantized for good.
bool IsWeight(const Rewriter& rewriter, TensorId id);

/// scale * base + offset
struct Affine {
  TensorId base = kNone;
  double scale = 1;
  double offset = 0;
};

/// Looks through the one node that writes `id`, if that only multiplies by or adds a constant scalar.
std::optional<Affine> AffineStep(const Rewriter& rewriter, TensorId id);
/// Looks through a few such nodes, as long as nothing else reads their results. `id` itself may have other readers
/// only if it `is_root`.
Affine MatchAffine(const Rewriter& rewriter, TensorId id, bool is_root = false);

}  // namespace triga::passes
