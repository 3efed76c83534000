#include "ir/ops/attention.h"

#include <algorithm>

#include "ir/ops/matmul.h"
#include "ir/ops/normalization.h"
#include "ir/ops/reshaping.h"
#include "passes/axes.h"
#include "passes/match.h"
#include "passes/rules.h"
#include "passes/transposes.h"

namespace triga::passes {
namespace {

constexpr size_t kMostSteps = 8;
// A score added to this, or to less, is lost in rounding. So adding it masks exactly as selecting it does.
constexpr float kOverwhelming = -1e30f;

// One of the nodes between the product of queries and keys and the softmax.
struct Step {
  const Node* node = nullptr;
  size_t scores = 0;  ///< Which of its operands.
};

struct Scores {
  const Node* product = nullptr;
  std::vector<Step> steps;  ///< In the order in which they run.
};

const Node* PlainProduct(const Rewriter& rewriter, TensorId id) {
  const Node* node = rewriter.Producer<MatMul>(id);
  const bool plain = node && node->input(2) == kNone && node->op.As<MatMul>()->activation.identity();
  return plain && ComputesInFloat(rewriter, *node, 2) ? node : nullptr;
}

// The operands of `node` that may be the scores, if it scales, masks or regroups them.
std::vector<size_t> ScoreOperands(const Rewriter& rewriter, const Node& node) {
  const TensorId output = node.outputs[0];
  if (const std::optional<Affine> step = AffineStep(rewriter, output); step && step->offset == 0) {
    if (step->scale <= 0) return {};
    return {step->base == node.inputs[0] ? size_t{0} : size_t{1}};
  }
  if (BinaryProducer(rewriter, output, BinaryKind::kAdd)) return {0, 1};
  if (node.op.Is<Reshape>()) return {0};
  for (size_t fill = 1; fill <= 2 && node.op.Is<Select>(); ++fill) {
    if (ConstantScalar(rewriter, node.inputs[fill]).value_or(0) <= kOverwhelming) return {3 - fill};
  }
  return {};
}

std::optional<Scores> MatchScores(const Rewriter& rewriter, TensorId id, size_t depth = 0) {
  const Node* node = rewriter.Producer(id);
  if (!node || depth > kMostSteps || !rewriter.ReadOnce(id) || rewriter[id].dtype != DType::kFloat32) return {};
  if (PlainProduct(rewriter, id)) return Scores{node};
  for (const size_t operand : ScoreOperands(rewriter, *node)) {
    if (std::optional<Scores> scores = MatchScores(rewriter, node->inputs[operand], depth + 1)) {
      scores->steps.push_back({node, operand});
      return scores;
    }
  }
  return {};
}

// The softmax over the last axis that gives `id`, perhaps with the NaN of fully masked rows replaced by 0.
const Node* MatchSoftmax(const Rewriter& rewriter, TensorId id) {
  if (!rewriter.ReadOnce(id)) return nullptr;
  if (const Node* guard = rewriter.Producer<Select>(id)) {
    const Node* test = rewriter.Producer<Compare>(guard->inputs[0]);
    id = guard->inputs[2];
    if (!test || test->op.As<Compare>()->relation != Relation::kNotEqual || test->inputs != std::vector{id, id} ||
        !rewriter.ReadOnce(guard->inputs[0]) || rewriter.Readers(id) != 3 ||
        ConstantScalar(rewriter, guard->inputs[1]) != 0.0f ||
        !BroadcastsTo(rewriter[guard->inputs[1]].shape, rewriter[id].shape)) {
      return nullptr;
    }
  }
  const Node* node = rewriter.Producer<Softmax>(id);
  if (!node || node->op.As<Softmax>()->log || !ComputesInFloat(rewriter, *node, 1)) return nullptr;
  const int64_t axis = node->op.As<Softmax>()->axis;
  return axis == -1 || axis == rewriter[id].shape.rank() - 1 ? node : nullptr;
}

// Whether broadcasting `other` with `shape` can leave `shape` as it is. An unknown length of `other` is taken to fit:
// where it does not, the Attention refuses to run.
bool MayBroadcastTo(const Shape& other, const Shape& shape) {
  if (!other.ranked() || other.rank() > shape.rank()) return false;
  for (int axis = 0; axis < other.rank(); ++axis) {
    const int64_t length = shape[axis + shape.rank() - other.rank()];
    if (other[axis] != 1 && other[axis] != length && (other[axis] != kUnknown || length == 1)) return false;
  }
  return true;
}

// Whether the three operands have one batch, and keys and values the same heads: those of the queries, or one.
bool HaveSameBatch(const Shape& q, const Shape& k, const Shape& v) {
  if (q.rank() < 2 || q.rank() > 4 || k.rank() != q.rank() || v.rank() != q.rank()) return false;
  if (q.rank() > 2 && (k[0] != q[0] || v[0] != q[0])) return false;
  // A number of heads may be hidden behind a -1, but does not vary.
  return q.rank() < 4 || ((k[1] == 1) == (v[1] == 1) && (q[1] != 1 || k[1] == 1));
}

// Checks the shapes of the steps. Scores of rank 3 may be viewed as [batch, heads, ...] to be masked: the result is
// that number of heads, or 0 without such a view.
std::optional<int64_t> CheckSteps(Rewriter& rewriter, const Scores& scores, TensorId last) {
  const SymbolicShape plain = rewriter.lengths().Of(scores.product->outputs[0]);
  int64_t heads = 0;
  bool masked_without_view = false;
  double fill = 0;  // The least overwhelming one, as later scales leave it.
  for (const Step& step : scores.steps) {
    const Node& node = *step.node;
    const Shape shape = rewriter[node.inputs[step.scores]].shape;
    if (node.op.Is<Reshape>()) {
      const SymbolicShape view = rewriter.lengths().Of(node.outputs[0]);
      if (view == plain) continue;
      if (plain.size() != 3 || view.size() != 4 || view[2] != plain[1] || view[3] != plain[2]) return {};
      if (!view[1].known() || view[1].factor <= 0 || (heads != 0 && heads != view[1].factor)) return {};
      heads = view[1].factor;
    } else if (const std::optional<Affine> affine = AffineStep(rewriter, node.outputs[0])) {
      fill *= affine->scale;
      if (fill != 0 && fill > kOverwhelming) return {};
    } else {
      const auto fits = [&](TensorId id) { return MayBroadcastTo(rewriter[id].shape, shape); };
      if (!std::all_of(node.inputs.begin(), node.inputs.end(), fits)) return {};
      masked_without_view |= shape.rank() == 3;
      if (node.op.Is<Select>()) {
        const double value = *ConstantScalar(rewriter, node.inputs[3 - step.scores]);
        fill = fill == 0 ? value : std::max(fill, value);
      }
    }
  }
  if (rewriter[last].shape.rank() != std::ssize(plain) || (heads != 0 && masked_without_view)) return {};
  return heads;
}

// Adds the nodes that do the steps to scores of zero, which gives the mask. Multiplies `scale` by their scales.
TensorId BuildMask(Rewriter& rewriter, const Scores& scores, double& scale) {
  TensorId mask = kNone;
  for (const Step& step : scores.steps) {
    const Node& node = *step.node;
    if (node.op.Is<Reshape>()) continue;
    const std::optional<Affine> affine = AffineStep(rewriter, node.outputs[0]);
    if (affine) scale *= affine->scale;
    if (mask == kNone && affine && affine->offset == 0) continue;
    if (mask == kNone && node.op.Is<Binary>()) {
      mask = node.inputs[1 - step.scores];
      continue;
    }
    std::vector<TensorId> inputs = node.inputs;
    inputs[step.scores] = mask == kNone ? rewriter.Scalar(0) : mask;
    mask = rewriter.Add(node.op, inputs);
  }
  return mask;
}

// An operand with any constant factor moved into `scale`.
TensorId Unscaled(const Rewriter& rewriter, TensorId id, double& scale) {
  const Affine affine = MatchAffine(rewriter, id);
  if (affine.offset != 0) return id;
  scale *= affine.scale;
  return affine.base;
}

// The number of heads in a tensor that was [batch, heads, ...] until a Reshape merged the two, or else 0.
int64_t MergedHeads(Rewriter& rewriter, TensorId id) {
  const Node* reshape = rewriter.Producer<Reshape>(id);
  const SymbolicShape from = reshape ? rewriter.lengths().Of(reshape->inputs[0]) : SymbolicShape{};
  const SymbolicShape to = rewriter.lengths().Of(id);
  const bool merged = from.size() == 4 && to.size() == 3 && from[1].known() && Product(from[0], from[1]) == to[0];
  return merged ? from[1].factor : 0;
}

}  // namespace

bool RecognizeAttention(Rewriter& rewriter, const Node& node) {
  if (!PlainProduct(rewriter, node.outputs[0]) || node.op.As<MatMul>()->transpose_a) return false;
  const Node* softmax = MatchSoftmax(rewriter, node.inputs[0]);
  const std::optional<Scores> scores = softmax ? MatchScores(rewriter, softmax->inputs[0]) : std::nullopt;
  if (!scores) return false;
  const Node& product = *scores->product;
  const int rank = rewriter[product.inputs[0]].shape.rank();
  if (!HaveSameBatch(rewriter[product.inputs[0]].shape, rewriter[product.inputs[1]].shape,
                     rewriter[node.inputs[1]].shape)) {
    return false;
  }
  std::optional<int64_t> heads = CheckSteps(rewriter, *scores, softmax->inputs[0]);
  if (!heads) return false;

  double scale = 1;
  const TensorId mask = BuildMask(rewriter, *scores, scale);
  std::vector<TensorId> inputs = {Unscaled(rewriter, product.inputs[0], scale),
                                  Unscaled(rewriter, product.inputs[1], scale), node.inputs[1]};
  if (mask == kNone && heads == 0) heads = MergedHeads(rewriter, inputs[0]);
  const MatMul& first = *product.op.As<MatMul>();
  const bool swapped[] = {first.transpose_a, !first.transpose_b, node.op.As<MatMul>()->transpose_b};
  const TensorId new_axes = rewriter.Vector(AllAxes(4 - rank));
  const Reshape regroup{.zero_copies = true};
  for (size_t index = 0; index < inputs.size(); ++index) {
    TensorId& id = inputs[index];
    if (swapped[index]) id = Transposed(rewriter, id, LastTwoSwapped(rank));
    if (rank < 4) id = rewriter.Add(Unsqueeze{}, {id, new_axes});
    if (heads != 0) id = rewriter.Add(regroup, {id, rewriter.Vector({-1, *heads, 0, 0})});
  }
  if (mask != kNone) inputs.push_back(mask);

  const Attention attention{static_cast<float>(scale)};
  if (rank == 4) return rewriter.Become(attention, inputs, &product);
  TensorId result = rewriter.AddFor({&product, softmax, &node}, attention, inputs);
  if (heads != 0) result = rewriter.Add(regroup, {result, rewriter.Vector({1, -1, 0, 0})});
  return rewriter.Forward(rewriter.Add(Squeeze{}, {result, new_axes}));
}

}  // namespace triga::passes
