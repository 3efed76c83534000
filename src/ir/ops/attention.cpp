#include "ir/ops/attention.h"

#include <algorithm>

#include "ir/ops/arithmetic.h"
#include "ir/ops/rules.h"
#include "ir/ops/walk.h"

namespace triga {
namespace {

/// Replaces scores by their softmax, or by zeros if all are minus infinity.
void ToProbabilities(std::span<double> scores) {
  double largest = -INFINITY;
  for (const double score : scores) largest = Maximum(largest, score);
  if (largest == -INFINITY) return std::fill(scores.begin(), scores.end(), 0);
  double total = 0;
  for (double& score : scores) total += score = std::exp(score - largest);
  for (double& score : scores) score /= total;
}

}  // namespace

void Attention::Infer(Operands in, OutputTypes out) const {
  RequireFloat(in[0], "the queries");
  for (const TensorView& operand : in) RequireType(operand, in[0].dtype, "every input");
  const Shape q = ShapeOfRank(in[0], 4, "the queries");
  const Shape k = ShapeOfRank(in[1], 4, "the keys");
  const Shape v = ShapeOfRank(in[2], 4, "the values");
  RequireShape(in[1], {q[0], kUnknown, kUnknown, q[3]}, "the keys");
  RequireShape(in[2], {q[0], k[1], k[2], kUnknown}, "the values");
  if (k[1] == 0 || (q[1] != kUnknown && k[1] != kUnknown && q[1] % k[1] != 0)) {
    InvalidModel("{} query heads cannot share {} key heads", q[1], k[1]);
  }
  RequireBroadcastsTo(in[3], {q[0], q[1], q[2], k[2]}, "the mask");
  SetOutput(out, 0, in[0].dtype, {q[0], q[1], q[2], v[3]});
}

void Attention::Evaluate(Operands in, Operands out) const {
  const ReadAs<double> q(in[0]);
  const ReadAs<double> k(in[1]);
  const ReadAs<double> v(in[2]);
  const ReadAs<double> mask(in[3]);
  const Shape rows = Part(in[0].shape, 0, 3);
  const int64_t heads_per_group = rows[1] / in[1].shape[1];
  const int64_t keys = in[1].shape[2];
  const int64_t depth = in[0].shape[3];
  const int64_t width = in[2].shape[3];
  const Shape mask_strides = BroadcastStrides(in[3].shape, Joined(rows, {keys}));

  std::vector<double> scores(keys);
  std::vector<double> result;
  Walk(rows, {mask_strides}).ForEachRun(1, [&](const Walk::Run& run) {
    const int64_t first_key = run.position / rows[2] / heads_per_group * keys;
    for (int64_t key = 0; key < keys; ++key) {
      scores[key] = scale * Dot(q.data() + run.position * depth, k.data() + (first_key + key) * depth, depth);
      if (in[3]) scores[key] += mask[run.operands[0].offset + key * mask_strides[3]];
    }
    ToProbabilities(scores);
    result.assign(width, 0);
    for (int64_t key = 0; key < keys; ++key) {
      for (int64_t i = 0; i < width; ++i) result[i] += scores[key] * v[(first_key + key) * width + i];
    }
    Store<double>(result, out[0], run.position * width);
  });
}

}  // namespace triga
