#include <cmath>

#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// What `x kind constant` is as a function of x, if it is one.
std::optional<Function> FunctionOf(BinaryKind kind, float constant, bool constant_first) {
  if (kind == BinaryKind::kMax) return Function::Clamp(constant, INFINITY);
  if (kind == BinaryKind::kMin) return Function::Clamp(-INFINITY, constant);
  if (constant_first) {
    if (kind == BinaryKind::kDiv && constant == 1) return Function{FunctionKind::kReciprocal};
    return {};
  }
  if (kind == BinaryKind::kPRelu) return Function{FunctionKind::kLeakyRelu, constant};
  if (kind != BinaryKind::kPow) return {};
  if (constant == 0.5f) return Function{FunctionKind::kSqrt};
  if (constant == -0.5f) return Function{FunctionKind::kRsqrt};
  if (constant == -1) return Function{FunctionKind::kReciprocal};
  return {};
}

bool SimplifyBinary(Rewriter& rewriter, const Node& node) {
  const BinaryKind kind = node.op.As<Binary>()->kind;
  if (!BinaryProducer(rewriter, node.outputs[0], kind)) return false;
  const bool constant_first = rewriter.IsConstant(node.inputs[0]);
  const TensorId constant = node.inputs[constant_first ? 0 : 1];
  const TensorId x = node.inputs[constant_first ? 1 : 0];
  const std::optional<float> value = ConstantScalar(rewriter, constant);
  if (!value || std::isnan(*value) || !BroadcastsTo(rewriter[constant].shape, rewriter[x].shape)) return false;
  if (kind == BinaryKind::kPow && !constant_first && *value == 2)
    return rewriter.Become(Binary{BinaryKind::kMul}, {x, x});
  const std::optional<Function> function = FunctionOf(kind, *value, constant_first);
  return function && rewriter.Become(Unary{*function}, {x});
}

}  // namespace

bool SimplifyFunction(Rewriter& rewriter, const Node& node) {
  if (node.op.Is<Binary>()) return SimplifyBinary(rewriter, node);
  if (!UnaryProducer(rewriter, node.outputs[0], FunctionKind::kReciprocal)) return false;
  const Node* root = UnaryProducer(rewriter, node.inputs[0], FunctionKind::kSqrt);
  return root && rewriter.Become(Unary{{FunctionKind::kRsqrt}}, root->inputs, root);
}

}  // namespace triga::passes
