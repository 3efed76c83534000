#include "ir/ops/normalization.h"
#include "ir/ops/reduction.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// These match in any float type, since the fused form is also the more accurate.
bool IsPlainFloat(const Rewriter& rewriter, const Node& node) {
  return IsFloat(rewriter[node.inputs[0]].dtype) && IsFloat(rewriter[node.outputs[0]].dtype);
}

// The operand of the function that writes `id`, or kNone.
TensorId ArgumentOf(const Rewriter& rewriter, TensorId id, FunctionKind kind) {
  const Node* node = rewriter.Producer<Unary>(id);
  return node && node->op.As<Unary>()->function.kind == kind && IsPlainFloat(rewriter, *node) ? node->inputs[0] : kNone;
}

bool IsBinary(const Rewriter& rewriter, const Node* node, BinaryKind kind) {
  const Binary* binary = node ? node->op.As<Binary>() : nullptr;
  return binary && binary->kind == kind && binary->activation.identity() && IsPlainFloat(rewriter, *node);
}

// A reduction along one axis, which it keeps.
struct Along {
  TensorId of = kNone;
  int64_t axis = 0;
};

Along MatchReduction(const Rewriter& rewriter, TensorId id, ReduceKind kind) {
  const Node* node = rewriter.Producer<Reduce>(id);
  if (!node || !IsPlainFloat(rewriter, *node)) return {};
  const Reduce& reduce = *node->op.As<Reduce>();
  const std::optional<Ints> axes = ConstantInts(rewriter, node->input(1));
  if (reduce.kind != kind || !reduce.keep_axes || !axes || axes->size() != 1) return {};
  return {node->inputs[0], axes->front()};
}

}  // namespace

// With s = x - max(x): exp(s) / sum(exp(s)), or s - log(sum(exp(s))).
bool RecognizeSoftmax(Rewriter& rewriter, const Node& node) {
  const bool log = IsBinary(rewriter, &node, BinaryKind::kSub);
  if (!log && !IsBinary(rewriter, &node, BinaryKind::kDiv)) return false;
  const TensorId total = log ? ArgumentOf(rewriter, node.inputs[1], FunctionKind::kLog) : node.inputs[1];
  const Along sum = MatchReduction(rewriter, total, ReduceKind::kSum);
  const TensorId shifted = ArgumentOf(rewriter, sum.of, FunctionKind::kExp);
  const Node* shift = rewriter.Producer(shifted);
  if (node.inputs[0] != (log ? shifted : sum.of) || !IsBinary(rewriter, shift, BinaryKind::kSub)) return false;
  const Along largest = MatchReduction(rewriter, shift->inputs[1], ReduceKind::kMax);
  return largest.of == shift->inputs[0] && largest.axis == sum.axis &&
         rewriter.Become(Softmax{sum.axis, log}, {largest.of});
}

}  // namespace triga::passes
