#include <set>

#include "formats/tflite/lowering.h"

namespace triga::tflite {
namespace {

Expr ReduceOver(const Call& call, ReduceKind kind, Expr x) {
  const bool keep_axes = call.Get(option::kReduceKeepsAxes);
  if (!call[1].constant() || !x.shape().ranked()) return x.Reduced(kind, call.Vector(1), keep_axes);
  if (x.rank() == 0) return x;
  std::set<int64_t> axes;  // They may repeat.
  for (const int64_t axis : call.Constants(1)) axes.insert(x.shape().Axis(axis));
  return x.Reduced(kind, Ints(axes.begin(), axes.end()), keep_axes);
}

template <ReduceKind kKind>
Expr Reduction(const Call& call) {
  return ReduceOver(call, kKind, call[0]);
}

Expr Any(const Call& call, Expr x) { return ReduceOver(call, ReduceKind::kMax, x.As(DType::kInt32)) > 0; }

template <bool kLargest>
Expr IndexOfExtreme(const Call& call) {
  const ArgExtreme extreme{.axis = call.Constant(1), .largest = kLargest, .keep_axis = false};
  return Apply(extreme, {call[0]}).As(call.Output().dtype);
}

std::vector<Expr> Largest(const Call& call) {
  const std::vector<Expr> results = Apply(TopK{}, {call[0], call.Vector(1)}, 2);
  return {results[0], results[1].As(call.Output(1).dtype)};
}

Expr CumulativeSum(const Call& call) {
  const Accumulate sum{ReduceKind::kSum, call.Get(option::kCumsumExclusive) != 0,
                       call.Get(option::kCumsumReverse) != 0};
  return Apply(sum, {call[0], call[1]});
}

constexpr Lowering kReductionLowerings[] = {
    {"MEAN", Reduction<ReduceKind::kMean>},
    {"SUM", Reduction<ReduceKind::kSum>},
    {"REDUCE_MAX", Reduction<ReduceKind::kMax>},
    {"REDUCE_MIN", Reduction<ReduceKind::kMin>},
    {"REDUCE_PROD", Reduction<ReduceKind::kProduct>},
    {"REDUCE_ANY", [](const Call& call) { return Any(call, call[0]); }},
    {"REDUCE_ALL", [](const Call& call) { return ~Any(call, ~call[0]); }},
    {"ARG_MAX", IndexOfExtreme<true>},
    {"ARG_MIN", IndexOfExtreme<false>},
    {"TOPK_V2", Largest},
    {"CUMSUM", CumulativeSum},
};

}  // namespace

std::span<const Lowering> ReductionLowerings() { return kReductionLowerings; }

}  // namespace triga::tflite
