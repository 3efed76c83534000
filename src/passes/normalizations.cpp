#include "ir/ops/normalization.h"
#include "ir/ops/reduction.h"
#include "ir/ops/reshaping.h"
#include "passes/axes.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// A mean that keeps its axes.
struct Mean {
  const Node* node = nullptr;
  TensorId of = kNone;
  Ints axes;
};

std::optional<Mean> MatchMean(const Rewriter& rewriter, TensorId id) {
  const Node* node = rewriter.Producer<Reduce>(id);
  if (!node || !ComputesInFloat(rewriter, *node, 1)) return {};
  const Reduce& reduce = *node->op.As<Reduce>();
  const std::optional<Ints> axes = ConstantInts(rewriter, node->input(1));
  const Shape& shape = rewriter[node->inputs[0]].shape;
  if (reduce.kind != ReduceKind::kMean || !reduce.keep_axes || !axes || axes->empty() || !shape.ranked()) return {};
  return Mean{node, node->inputs[0], SortedAxes(*axes, shape.rank())};
}

// x - mean(x), over `axes`.
std::optional<Mean> MatchCentered(const Rewriter& rewriter, TensorId id, const Ints& axes) {
  const Node* difference = BinaryProducer(rewriter, id, BinaryKind::kSub);
  const std::optional<Mean> mean = difference ? MatchMean(rewriter, difference->inputs[1]) : std::nullopt;
  return mean && mean->of == difference->inputs[0] && mean->axes == axes ? mean : std::nullopt;
}

// root(mean(d * d) + epsilon), where `root` is Sqrt or Rsqrt. The result is the mean, but `of` d.
std::optional<Mean> MatchDeviation(const Rewriter& rewriter, TensorId id, FunctionKind root, float& epsilon) {
  const Node* unary = UnaryProducer(rewriter, id, root);
  const std::optional<Affine> sum = unary ? AffineStep(rewriter, unary->inputs[0]) : std::nullopt;
  if (!sum || sum->scale != 1 || sum->offset < 0) return {};
  std::optional<Mean> mean = MatchMean(rewriter, sum->base);
  const Node* square = mean ? BinaryProducer(rewriter, mean->of, BinaryKind::kMul) : nullptr;
  if (!square || square->inputs[0] != square->inputs[1]) return {};
  epsilon = static_cast<float>(sum->offset);
  mean->of = square->inputs[0];
  return mean;
}

bool RecognizeQuotient(Rewriter& rewriter, TensorId numerator, TensorId deviation, FunctionKind root) {
  float epsilon = 0;
  const std::optional<Mean> variance = MatchDeviation(rewriter, deviation, root, epsilon);
  if (!variance || variance->of != numerator) return false;
  const std::optional<Mean> mean = MatchCentered(rewriter, numerator, variance->axes);
  const Mean& first = mean ? *mean : *variance;
  return rewriter.Become(Normalize{variance->axes, epsilon, mean.has_value()}, {first.of}, first.node);
}

// The other operand of a product that has `factor` as one, or kNone.
TensorId Cofactor(const Rewriter& rewriter, TensorId id, TensorId factor) {
  const Node* product = BinaryProducer(rewriter, id, BinaryKind::kMul);
  if (!product) return kNone;
  return product->inputs[0] == factor ? product->inputs[1] : product->inputs[1] == factor ? product->inputs[0] : kNone;
}

// Whether `operand` is a constant that varies only along the axes over which `x` is normalized.
bool IsParameter(const Rewriter& rewriter, TensorId operand, TensorId x, const Ints& axes) {
  Shape allowed = rewriter[x].shape;
  for (const int64_t axis : OtherAxes(NormalizedAxes(axes, allowed.rank()), allowed.rank())) allowed[axis] = 1;
  return rewriter.IsConstant(operand) && BroadcastsTo(rewriter[operand].shape, allowed);
}

// TensorFlow's x * factor + (bias - mean(x) * factor), with factor = rsqrt(variance + epsilon) * scale.
bool RecognizeTensorFlowForm(Rewriter& rewriter, const Node& sum) {
  const Node* shift = BinaryProducer(rewriter, sum.inputs[1], BinaryKind::kSub);
  const Node* scaled = BinaryProducer(rewriter, sum.inputs[0], BinaryKind::kMul);
  const Node* factor = scaled ? BinaryProducer(rewriter, scaled->inputs[1], BinaryKind::kMul) : nullptr;
  if (!shift || !factor) return false;
  float epsilon = 0;
  const std::optional<Mean> variance = MatchDeviation(rewriter, factor->inputs[0], FunctionKind::kRsqrt, epsilon);
  const std::optional<Mean> mean = variance ? MatchCentered(rewriter, variance->of, variance->axes) : std::nullopt;
  const TensorId x = scaled->inputs[0];
  if (!mean || mean->of != x || Cofactor(rewriter, shift->inputs[1], scaled->inputs[1]) != mean->node->outputs[0]) {
    return false;
  }
  const TensorId scale = factor->inputs[1];
  const TensorId bias = shift->inputs[0];
  return IsParameter(rewriter, scale, x, mean->axes) && IsParameter(rewriter, bias, x, mean->axes) &&
         rewriter.Become(Normalize{mean->axes, epsilon}, {x, scale, bias}, mean->node);
}

}  // namespace

bool RecognizeNormalization(Rewriter& rewriter, const Node& node) {
  const TensorId output = node.outputs[0];
  if (BinaryProducer(rewriter, output, BinaryKind::kDiv)) {
    return RecognizeQuotient(rewriter, node.inputs[0], node.inputs[1], FunctionKind::kSqrt);
  }
  if (BinaryProducer(rewriter, output, BinaryKind::kMul)) {
    return RecognizeQuotient(rewriter, node.inputs[0], node.inputs[1], FunctionKind::kRsqrt) ||
           RecognizeQuotient(rewriter, node.inputs[1], node.inputs[0], FunctionKind::kRsqrt);
  }
  return BinaryProducer(rewriter, output, BinaryKind::kAdd) && RecognizeTensorFlowForm(rewriter, node);
}

bool FuseScaleIntoNormalization(Rewriter& rewriter, const Node& node) {
  const bool scales = BinaryProducer(rewriter, node.outputs[0], BinaryKind::kMul);
  if (!scales && !BinaryProducer(rewriter, node.outputs[0], BinaryKind::kAdd)) return false;
  const int side = rewriter.IsConstant(node.inputs[0]) ? 1 : 0;
  const TensorId x = node.inputs[side];
  const TensorId operand = node.inputs[1 - side];
  const Node* norm = rewriter.Producer<Normalize>(x);
  if (!norm || !rewriter.ReadOnce(x) || !ComputesInFloat(rewriter, *norm, 3) || norm->input(2) != kNone) return false;
  if (!IsParameter(rewriter, operand, x, norm->op.As<Normalize>()->axes)) return false;
  if (!scales) return rewriter.Become(norm->op, {norm->inputs[0], norm->input(1), operand}, norm);
  return norm->input(1) == kNone && rewriter.Become(norm->op, {norm->inputs[0], operand}, norm);
}

// [N, C, spatial...] -> [N, G, -1] -> Normalize -> [N, C, spatial...]
bool UnflattenGroupNorm(Rewriter& rewriter, const Node& node) {
  const Node* norm = node.op.Is<Reshape>() ? rewriter.Producer<Normalize>(node.inputs[0]) : nullptr;
  const Node* flatten = norm ? rewriter.Producer<Reshape>(norm->inputs[0]) : nullptr;
  if (!flatten || !rewriter.ReadOnce(node.inputs[0]) || !ComputesInFloat(rewriter, *norm, 3)) return false;
  const TensorId x = flatten->inputs[0];
  const SymbolicShape shape = rewriter.lengths().Of(x);
  const SymbolicShape flat = rewriter.lengths().Of(norm->inputs[0]);
  Normalize normalize = *norm->op.As<Normalize>();
  const int rank = static_cast<int>(shape.size());
  if (rank < 3 || rank == kMaxRank || flat.size() != 3 || flat[0] != shape[0] || !flat[1].known() ||
      SortedAxes(normalize.axes, 3) != Ints{2} || !rewriter.lengths().Same(x, node.outputs[0])) {
    return false;
  }
  const std::optional<Length> group_size = Quotient(shape[1], flat[1]);
  if (!group_size || !group_size->known() || (rank == 3 && group_size->Is(1))) return false;
  std::vector<TensorId> inputs = norm->inputs;
  for (const TensorId id : std::span(inputs).subspan(1)) {
    if (id != kNone && !BroadcastsTo(rewriter[id].shape, {1, flat[1].factor, 1})) return false;
  }

  // With room made for the new axis, a target can copy the unknown lengths.
  Ints target(rank + 1, 0);
  target[1] = flat[1].factor;
  target[2] = group_size->factor;
  const TensorId with_room = rewriter.Add(Unsqueeze{}, {x, rewriter.Vector({1})});
  inputs[0] = rewriter.Add(Reshape{.zero_copies = true}, {with_room, rewriter.Vector(target)});
  Ints per_group(rank, 1);
  per_group[0] = -1;
  for (TensorId& id : std::span(inputs).subspan(1)) {
    if (id != kNone) id = rewriter.Add(Reshape{}, {id, rewriter.Vector(per_group)});
  }
  normalize.axes = OtherAxes({0, 1}, rank + 1);
  const TensorId normalized = rewriter.AddFor({norm}, normalize, inputs);
  return rewriter.Forward(rewriter.Add(Reshape{}, {normalized, rewriter.Add(ShapeOf{}, {x})}));
}

}  // namespace triga::passes
