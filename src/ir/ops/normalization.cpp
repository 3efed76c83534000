#include "ir/ops/normalization.h"

#include "ir/ops/arithmetic.h"
#include "ir/ops/rules.h"
#include "ir/ops/walk.h"

namespace triga {
namespace {

/// Calls visit(position in `shape`, position in `other`) for each element, with `other` broadcast to `shape`.
void ForEachBroadcast(const Shape& shape, const Shape& other, const auto& visit) {
  Walk(shape, {BroadcastStrides(other, shape)}).ForEachRun(INT64_MAX, [&](const Walk::Run& run) {
    const Stretch& stretch = run.operands[0];
    for (int64_t i = 0; i < run.length; ++i) visit(run.position + i, stretch.offset + i * stretch.stride);
  });
}

}  // namespace

void Softmax::Infer(Operands in, OutputTypes out) const {
  RequireFloat(in[0], "the input");
  if (in[0].shape.ranked()) in[0].shape.Axis(axis);
  SetOutput(out, 0, in[0].dtype, in[0].shape);
}

void Softmax::Evaluate(Operands in, Operands out) const {
  const AroundAxis lines(in[0].shape, in[0].shape.Axis(axis));
  const ReadAs<double> x(in[0]);
  WriteAs<double> y(out[0]);
  lines.ForEachLine([&](int64_t outer, int64_t inner) {
    const int64_t first = lines.Offset(outer, 0, inner);
    const int64_t end = lines.Offset(outer, lines.length, inner);
    double largest = -INFINITY;
    for (int64_t i = first; i < end; i += lines.inner) largest = Maximum(largest, x[i]);
    // The largest elements add 1 each, beside which small ones would be lost to the logarithm.
    double ones = 0;
    double rest = 0;
    for (int64_t i = first; i < end; i += lines.inner)
      (x[i] == largest ? ones : rest) += y[i] = std::exp(x[i] - largest);
    const double log_total = std::log1p(ones - 1 + rest);
    for (int64_t i = first; i < end; i += lines.inner) y[i] = log ? x[i] - largest - log_total : y[i] / (ones + rest);
  });
}

void Normalize::Infer(Operands in, OutputTypes out) const {
  RequireFloat(in[0], "the input");
  RequireType(in[1], in[0].dtype, "the scale");
  RequireType(in[2], in[0].dtype, "the bias");
  RequireBroadcastsTo(in[1], in[0].shape, "the scale");
  RequireBroadcastsTo(in[2], in[0].shape, "the bias");
  if (in[0].shape.ranked()) AxisSet(in[0].shape, axes);
  SetOutput(out, 0, in[0].dtype, in[0].shape);
}

void Normalize::Evaluate(Operands in, Operands out) const {
  const Shape& shape = in[0].shape;
  Shape groups = shape;
  for (const int64_t axis : axes) groups[shape.Axis(axis)] = 1;
  const double share = static_cast<double>(groups.elements()) / static_cast<double>(shape.elements());
  const ReadAs<double> x(in[0]);
  const ReadAs<double> scale(in[1]);
  const ReadAs<double> bias(in[2]);
  WriteAs<double> y(out[0]);

  std::vector<double> sums(groups.elements());
  std::vector<double> squares(groups.elements());
  if (subtract_mean) ForEachBroadcast(shape, groups, [&](int64_t i, int64_t group) { sums[group] += x[i]; });
  ForEachBroadcast(shape, groups, [&](int64_t i, int64_t group) {
    y[i] = x[i] - sums[group] * share;
    squares[group] += y[i] * y[i];
  });
  ForEachBroadcast(shape, groups,
                   [&](int64_t i, int64_t group) { y[i] /= std::sqrt(squares[group] * share + epsilon); });
  if (in[1]) ForEachBroadcast(shape, in[1].shape, [&](int64_t i, int64_t j) { y[i] *= scale[j]; });
  if (in[2]) ForEachBroadcast(shape, in[2].shape, [&](int64_t i, int64_t j) { y[i] += bias[j]; });
}

}  // namespace triga
