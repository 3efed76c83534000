#include <algorithm>

#include "ir/ops/conversion.h"
#include "ir/ops/movement.h"
#include "ir/ops/reduction.h"
#include "passes/axes.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// Looking at a larger constant would load weights that may never be needed.
constexpr size_t kLargestInspectedBytes = 4096;

bool IsFilledWith(const Rewriter& rewriter, TensorId id, float value) {
  if (!rewriter.IsConstant(id)) return false;
  const Tensor& tensor = rewriter[id];
  if (tensor.data.size() > kLargestInspectedBytes || tensor.dtype == DType::kFloat64) return false;
  const std::vector<float> values = ToFloats(tensor.view());
  return std::all_of(values.begin(), values.end(), [&](float element) { return element == value; });
}

// The operand that a Binary leaves as it is, or kNone.
TensorId UnchangedOperand(const Rewriter& rewriter, const Node& node) {
  using enum BinaryKind;
  const Binary& binary = *node.op.As<Binary>();
  const bool additive = binary.kind == kAdd || binary.kind == kSub;
  const bool commutes = binary.kind == kAdd || binary.kind == kMul;
  if (!binary.activation.identity() || !(additive || commutes || binary.kind == kDiv || binary.kind == kPow))
    return kNone;
  for (int side = 0; side < (commutes ? 2 : 1); ++side) {
    const TensorId neutral = node.inputs[1 - side];
    if (BroadcastsTo(rewriter[neutral].shape, rewriter[node.inputs[side]].shape) &&
        IsFilledWith(rewriter, neutral, additive ? 0 : 1)) {
      return node.inputs[side];
    }
  }
  return kNone;
}

bool TakesEverything(Rewriter& rewriter, const Node& slice) {
  if (!HasUnitSteps(rewriter.graph(), slice)) return false;
  if (rewriter.lengths().Same(slice.inputs[0], slice.outputs[0])) return true;
  const std::optional<Ints> ends = ConstantInts(rewriter, slice.inputs[2]);
  const auto is_endless = [](int64_t end) { return end >= kMaxTensorBytes; };
  return ends && std::all_of(ends->begin(), ends->end(), is_endless) && IsFilledWith(rewriter, slice.inputs[1], 0);
}

bool ExpandsNothing(Rewriter& rewriter, const Node& expand) {
  const SymbolicShape shape = rewriter.lengths().Of(expand.inputs[0]);
  const PartialLengths target = rewriter.lengths().Values(expand.inputs[1]);
  const auto keeps = [](const std::optional<Length>& to, const Length& from) { return to == from || to == Length{1}; };
  return !target.empty() && target.size() <= shape.size() &&
         std::equal(target.rbegin(), target.rend(), shape.rbegin(), keeps);
}

bool KeepsFirstOperand(Rewriter& rewriter, const Node& node) {
  const Op& op = node.op;
  if (op.Is<Cast>() || op.Is<Quantize>() || op.Is<Reinterpret>()) return true;
  if (const auto* unary = op.As<Unary>()) return unary->function.identity();
  if (op.Is<Transpose>()) {
    return rewriter[node.inputs[0]].shape.ranked() && IsIdentity(PermutationOf(rewriter.graph(), node));
  }
  if (op.Is<Concat>()) return node.inputs.size() == 1;
  if (op.Is<Slice>()) return TakesEverything(rewriter, node);
  if (op.Is<Expand>()) return ExpandsNothing(rewriter, node);
  if (op.Is<Pad>()) return IsFilledWith(rewriter, node.inputs[1], 0);
  if (op.Is<Tile>()) return IsFilledWith(rewriter, node.inputs[1], 1);
  return op.Is<Reduce>() && node.input(1) != kNone && rewriter[node.inputs[1]].shape.elements() == 0;
}

}  // namespace

bool RemoveNoOp(Rewriter& rewriter, const Node& node) {
  TensorId kept = kNone;
  if (node.op.Is<Binary>()) {
    kept = UnchangedOperand(rewriter, node);
  } else if (KeepsFirstOperand(rewriter, node)) {
    kept = node.inputs[0];
  }
  return kept != kNone && SameStorage(rewriter[kept], rewriter[node.outputs[0]]) && rewriter.Forward(kept);
}

}  // namespace triga::passes
