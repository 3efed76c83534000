#include "ir/ops/normalization.h"

#include "formats/onnx/operators.h"
#include "ir/ops/indexing.h"

namespace triga::onnx {
namespace {

using enum FunctionKind;

float Epsilon(const Call& call) { return call.Float("epsilon", 1e-5f); }

/// Before opset 13, Softmax and its kin work on all the axes from `axis` on, as if they were one.
Expr AlongSoftmaxAxis(const Call& call, FunctionRef<Expr(Expr, int64_t)> function) {
  const Expr x = call[0];
  const int64_t axis = call.Int("axis", call.opset() < 13 ? 1 : -1);
  const bool is_last = axis == -1 || (x.shape().ranked() && x.shape().Axis(axis) == x.rank() - 1);
  if (call.opset() >= 13 || is_last) return function(x, axis);
  return function(x.Reshaped({x.Lengths(0, axis), Product(x.Lengths(axis, kToEnd))}), -1).Reshaped(x.Lengths());
}

template <bool kLogarithm>
Expr ImportSoftmax(const Call& call) {
  return AlongSoftmaxAxis(call, [](Expr x, int64_t axis) { return Apply(Softmax{axis, kLogarithm}, {x}); });
}

Expr Hardmax(const Call& call) {
  return AlongSoftmaxAxis(call, [](Expr x, int64_t axis) {
    return Equal(Apply(ArgExtreme{axis}, {x}), Along(Iota(x.Length(axis)), axis, x)).As(x.dtype());
  });
}

Values BatchNormalization(const Call& call) {
  const Expr x = call[0];
  const DType wide = x.dtype() == DType::kFloat64 ? DType::kFloat64 : DType::kFloat32;
  Expr mean = call[3].As(wide);
  Expr variance = call[4].As(wide);
  Values results = {x};
  if (call.Flag("training_mode")) {
    const IntList axes = {0, Counting(2, x.rank())};
    const Expr deviation = x.As(wide) - x.As(wide).Reduced(ReduceKind::kMean, axes);
    const float momentum = call.Float("momentum", 0.9f);
    const auto update = [&](Expr& statistic, Expr current, DType dtype) {
      results.emplace_back((statistic * momentum + current * (1 - momentum)).As(dtype));
      statistic = current;
    };
    update(mean, x.As(wide).Reduced(ReduceKind::kMean, axes, false), call[3].dtype());
    update(variance, (deviation * deviation).Reduced(ReduceKind::kMean, axes, false), call[4].dtype());
  }
  const Expr factor = call[1].As(wide) / (variance + Epsilon(call)).Map(kSqrt);
  // With spatial = 0, old opsets give parameters for each cell and not only for each channel.
  const bool aligned = factor.shape().rank() > 1 || x.shape().rank() == 1;
  const auto per_channel = [&](Expr values) { return (aligned ? values : Along(values, 1, x)).As(x.dtype()); };
  results[0] = x * per_channel(factor) + per_channel(call[2].As(wide) - mean * factor);
  return results;
}

Expr InstanceNormalization(const Call& call) {
  const Expr x = call[0];
  return Apply(Normalize{Counting(2, x.rank()), Epsilon(call)}, {x, Along(call[1], 1, x), Along(call[2], 1, x)});
}

Expr GroupNormalization(const Call& call) {
  const Expr x = call[0];
  const int64_t groups = call.Count("num_groups");
  const Expr grouped = x.Reshaped({x.Length(0), groups, Product(x.Lengths(1, kToEnd)) / static_cast<double>(groups)});
  const Normalize op{{2}, Epsilon(call)};
  const bool per_group = call.opset() < 21 && call[1].length(0) == groups;
  if (per_group) return Apply(op, {grouped, call[1].Unsqueezed(1), call[2].Unsqueezed(1)}).Reshaped(x.Lengths());
  return Apply(op, {grouped}).Reshaped(x.Lengths()) * Along(call[1], 1, x) + Along(call[2], 1, x);
}

/// The axes from the node's `axis` to the last.
Ints TrailingAxes(const Call& call) {
  const int64_t axis = call.Int("axis", -1);
  if (axis < 0 && axis >= -kMaxRank) return Counting(axis, 0);
  const int rank = call[0].rank();
  return Counting(call[0].shape().Axis(axis), rank);
}

Values LayerNormalization(const Call& call) {
  const Normalize op{TrailingAxes(call), Epsilon(call)};
  const Expr y = Apply(op, {call[0], call[1], call.Optional(2)});
  if (!call.Wants(1) && !call.Wants(2)) return {y};
  const Expr x = call[0].As(call.Type("stash_type", DType::kFloat32));
  const Expr mean = x.Reduced(ReduceKind::kMean, op.axes);
  const Expr deviation = x - mean;
  return {y, mean, ((deviation * deviation).Reduced(ReduceKind::kMean, op.axes) + op.epsilon).Map(kRsqrt)};
}

Expr RmsNormalization(const Call& call) {
  const Normalize op{TrailingAxes(call), Epsilon(call), false};
  if (call[0].dtype() == call[1].dtype()) return Apply(op, {call[0], call[1]});
  return Apply(op, {call[0]}).As(call[1].dtype()) * call[1];
}

/// (x, skip, scale, [shift], bias?) -> the norm of the sum, two outputs for training, and the sum.
template <bool kSubtractMean>
Values SkipNormalization(const Call& call) {
  if (call.Wants(1) || call.Wants(2)) Unsupported("the mean and deviation outputs are not supported");
  const Expr bias = call.Optional(kSubtractMean ? 4 : 3);
  const Expr sum = bias ? call[0] + bias + call[1] : call[0] + call[1];
  const Normalize op{{-1}, call.Float("epsilon", 1e-12f), kSubtractMean};
  return {Apply(op, {sum, call[2], kSubtractMean ? call.Optional(3) : Expr()}), {}, {}, sum};
}

/// Dividing by the largest element first keeps the squares from overflowing or vanishing.
Expr LpNormalization(const Call& call) {
  const int64_t axis = call.Int("axis", -1);
  const int64_t p = call.Int("p", 2);
  if (p != 1 && p != 2) InvalidModel("p is {}, but must be 1 or 2", p);
  const Expr largest = call[0].Map(kAbs).Reduced(ReduceKind::kMax, axis);
  const Expr x = call[0] / Where(largest > 0, largest, 1);
  const Expr norm =
      p == 1 ? x.Map(kAbs).Reduced(ReduceKind::kSum, axis) : (x * x).Reduced(ReduceKind::kSum, axis).Map(kSqrt);
  return x / Where(Equal(norm, 0), 1, norm);
}

Expr MeanVarianceNormalization(const Call& call) {
  Ints axes = call.IntsOf("axes", {0, 2, 3});
  if (axes.empty()) axes = Counting(0, call[0].rank());
  const Expr deviation = call[0] - call[0].Reduced(ReduceKind::kMean, axes);
  return deviation /
         ((deviation * deviation).Reduced(ReduceKind::kMean, axes).Map(kSqrt) + call.Float("epsilon", 1e-9f));
}

Expr NegativeLogLikelihood(const Call& call, Expr log_probabilities) {
  const Expr targets = call[1].As(DType::kInt64);
  const Expr counts = call.Has("ignore_index") ? NotEqual(targets, call.Vector(call.Int("ignore_index")).Squeezed(0))
                                               : targets >= targets;
  const Expr classes = Where(counts, targets, 0);
  const Expr chosen = Apply(GatherElements{1}, {log_probabilities, classes.Unsqueezed(1)}).Squeezed(1);
  const Expr weights = Where(counts, call.Optional(2) ? call[2].Gathered(0, classes) : chosen.Scalar(1), 0);
  const Expr losses = Where(counts, -chosen * weights, 0);
  const auto total = [](Expr x) { return Apply(Reduce{ReduceKind::kSum, false}, {x}); };
  enum Reduction : uint8_t { kAverage, kTotal, kEach };
  const auto reduction = call.Choice<Reduction>("reduction", {{"mean", kAverage}, {"sum", kTotal}, {"none", kEach}});
  return reduction == kEach ? losses : reduction == kTotal ? total(losses) : total(losses) / total(weights);
}

Values SoftmaxCrossEntropyLoss(const Call& call) {
  const Expr log_probabilities = Apply(Softmax{1, true}, {call[0]});
  return {NegativeLogLikelihood(call, log_probabilities), log_probabilities};
}

using enum Precision;

constexpr Operator kNormalizationOperators[] = {
    {"BatchNormalization", BatchNormalization},
    {"GroupNormalization", GroupNormalization, kFloat32},
    {"Hardmax", Hardmax},
    {"InstanceNormalization", InstanceNormalization},
    {"LayerNormalization", LayerNormalization},
    {"LogSoftmax", ImportSoftmax<true>},
    {"LpNormalization", LpNormalization, kFloat32},
    {"MeanVarianceNormalization", MeanVarianceNormalization, kFloat32},
    {"NegativeLogLikelihoodLoss", [](const Call& call) { return NegativeLogLikelihood(call, call[0]); }, kFloat32},
    {"RMSNormalization", RmsNormalization},
    {"SimplifiedLayerNormalization", RmsNormalization},
    {"Softmax", ImportSoftmax<false>},
    {"SoftmaxCrossEntropyLoss", SoftmaxCrossEntropyLoss, kFloat32},
    {"com.microsoft::SkipLayerNormalization", SkipNormalization<true>},
    {"com.microsoft::SkipSimplifiedLayerNormalization", SkipNormalization<false>},
};

}  // namespace

Family NormalizationOperators() { return {"Normalization and losses", kNormalizationOperators}; }

}  // namespace triga::onnx
