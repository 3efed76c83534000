#include "passes/match.h"

#include <cmath>

#include "ir/ops/conversion.h"

namespace triga::passes {
namespace {

constexpr int kMostAffineSteps = 4;

}  // namespace

std::optional<Ints> ConstantInts(const Rewriter& rewriter, TensorId id) {
  if (!rewriter.IsConstant(id) || rewriter[id].shape.elements() > int64_t{2} * kMaxRank) return {};
  return ToInts(rewriter[id].view());
}

std::optional<float> ConstantScalar(const Rewriter& rewriter, TensorId id) {
  if (!rewriter.IsConstant(id) || rewriter[id].dtype != DType::kFloat32 || rewriter[id].shape.elements() != 1)
    return {};
  return *rewriter[id].view().as<float>();
}

bool BroadcastsTo(const Shape& operand, const Shape& shape) {
  if (!operand.known() || operand.rank() > shape.rank()) return false;
  for (int axis = 0; axis < operand.rank(); ++axis) {
    if (operand[axis] != 1 && operand[axis] != shape[axis + shape.rank() - operand.rank()]) return false;
  }
  return true;
}

bool SameStorage(const Tensor& a, const Tensor& b) {
  return a.dtype == b.dtype && SameQuantization(a.quantization.get(), b.quantization.get());
}

bool IsQuantizedPerAxis(const Tensor& tensor) { return tensor.quantization && tensor.quantization->per_axis(); }

bool ComputesInFloat(const Rewriter& rewriter, const Node& node, size_t operands) {
  for (size_t index = 0; index < operands; ++index) {
    if (node.input(index) != kNone && rewriter[node.inputs[index]].dtype != DType::kFloat32) return false;
  }
  return rewriter[node.outputs[0]].dtype == DType::kFloat32;
}

const Node* BinaryProducer(const Rewriter& rewriter, TensorId id, BinaryKind kind) {
  const Node* node = rewriter.Producer<Binary>(id);
  if (!node || !ComputesInFloat(rewriter, *node, 2)) return nullptr;
  const Binary& binary = *node->op.As<Binary>();
  return binary.kind == kind && binary.activation.identity() ? node : nullptr;
}

const Node* UnaryProducer(const Rewriter& rewriter, TensorId id, FunctionKind kind) {
  const Node* node = rewriter.Producer<Unary>(id);
  return node && node->op.As<Unary>()->function.kind == kind && ComputesInFloat(rewriter, *node, 1) ? node : nullptr;
}

TensorId QuantizedSource(const Rewriter& rewriter, TensorId id) {
  const Node* cast = rewriter.Producer<Cast>(id);
  return cast && rewriter[id].dtype == DType::kFloat32 && rewriter[cast->inputs[0]].quantization ? cast->inputs[0]
                                                                                                 : kNone;
}

bool IsWeight(const Rewriter& rewriter, TensorId id) {
  return rewriter.IsConstant(id) || rewriter.IsConstant(QuantizedSource(rewriter, id));
}

std::optional<Affine> AffineStep(const Rewriter& rewriter, TensorId id) {
  const Node* node = rewriter.Producer<Binary>(id);
  if (!node) return {};
  const BinaryKind kind = node->op.As<Binary>()->kind;
  if (!BinaryProducer(rewriter, id, kind)) return {};
  const bool constant_first = rewriter.IsConstant(node->inputs[0]);
  const TensorId constant = node->inputs[constant_first ? 0 : 1];
  const TensorId base = node->inputs[constant_first ? 1 : 0];
  const std::optional<float> value = ConstantScalar(rewriter, constant);
  if (!value || !std::isfinite(*value) || !BroadcastsTo(rewriter[constant].shape, rewriter[base].shape)) return {};
  if (kind == BinaryKind::kAdd) return Affine{base, 1, *value};
  if (kind == BinaryKind::kSub) return constant_first ? Affine{base, -1, *value} : Affine{base, 1, -*value};
  if (kind == BinaryKind::kMul) return Affine{base, *value, 0};
  if (kind == BinaryKind::kDiv && !constant_first && *value != 0) return Affine{base, 1.0 / *value, 0};
  return {};
}

Affine MatchAffine(const Rewriter& rewriter, TensorId id, bool is_root) {
  Affine result{id};
  for (int steps = 0; steps < kMostAffineSteps; ++steps) {
    if (!rewriter.ReadOnce(result.base) && !(is_root && steps == 0)) break;
    const std::optional<Affine> step = AffineStep(rewriter, result.base);
    if (!step) break;
    result = {step->base, result.scale * step->scale, result.offset + result.scale * step->offset};
  }
  return result;
}

}  // namespace triga::passes
