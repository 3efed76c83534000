#include <cmath>

#include "formats/onnx/operators.h"

namespace triga::onnx {
namespace {

using enum FunctionKind;

/// Omitted for all axes.
Expr AxesOf(const Call& call) {
  const Expr given = call.InputOrInts(1, "axes");
  if (!given || given.shape().elements() == 0) return call.Flag("noop_with_empty_axes") ? call.Vector({}) : Expr();
  if (given.shape().known() || call.Flag("noop_with_empty_axes")) return given;
  // The list may turn out to be empty.
  const Expr all = Iota(call[0].Rank() * Equal(given.Lengths(), 0).As(DType::kInt64));
  return Concatenate({given, all}, 0);
}

Expr Reduced(const Call& call, ReduceKind kind, Expr x) {
  return Apply(Reduce{kind, call.Flag("keepdims", true)}, {x, AxesOf(call)});
}

template <ReduceKind kKind>
Expr ImportReduce(const Call& call) {
  const Expr x = call[0];
  return Reduced(call, kKind, x.dtype() == DType::kBool ? x.As(DType::kUint8) : x).As(x.dtype());
}

/// A reduction that needs real numbers, of an input that may hold integers.
Expr OnReals(const Call& call, FunctionRef<Expr(Expr)> reduce) {
  return reduce(IsFloat(call[0].dtype()) ? call[0] : call[0].As(DType::kFloat64)).As(call[0].dtype());
}

Expr ReduceL2(const Call& call) {
  return OnReals(call, [&](Expr x) { return Reduced(call, ReduceKind::kSum, x * x).Map(kSqrt); });
}

Expr ReduceLogSum(const Call& call) {
  return OnReals(call, [&](Expr x) { return Reduced(call, ReduceKind::kSum, x).Map(kLog); });
}

/// What to subtract before taking exponentials, so that they neither overflow nor become NaN.
Expr Shift(Expr largest) { return Where(largest.Map(kAbs) < INFINITY, largest, 0); }

Expr ReduceLogSumExp(const Call& call) {
  return OnReals(call, [&](Expr x) {
    const Expr shift = Shift(Apply(Reduce{ReduceKind::kMax}, {x, AxesOf(call)}));
    return Reduced(call, ReduceKind::kSum, (x - shift).Map(kExp)).Map(kLog) + Reduced(call, ReduceKind::kMax, shift);
  });
}

/// One shift for the whole axis would lose the early, small sums, so this takes a step for each element.
Expr LogCumSumExp(const Call& call) {
  const Expr x = call[0].Moved(call.Int("axis", 0), 0);
  const Exprs results = BuildScan({x.Filled(x.Lengths(1, kToEnd), -INFINITY)}, {x}, [](Body&, const Exprs& terms) {
    const Expr shift = Shift(Max(terms[0], terms[1]));
    const Expr sum = ((terms[0] - shift).Map(kExp) + (terms[1] - shift).Map(kExp)).Map(kLog) + shift;
    return Exprs{sum, sum};
  });
  return results[1].Reshaped(x.Lengths()).Moved(0, call.Int("axis", 0));
}

template <bool kLargest>
Expr ImportArgExtreme(const Call& call) {
  const ArgExtreme op{call.Int("axis", 0), kLargest, call.Flag("select_last_index"), call.Flag("keepdims", true)};
  return Apply(op, {call[0]});
}

template <ReduceKind kKind>
Expr ImportAccumulate(const Call& call) {
  return Apply(Accumulate{kKind, call.Flag("exclusive"), call.Flag("reverse")}, {call[0], call[1]});
}

Values ImportTopK(const Call& call) {
  const Expr count = call.opset() < 10 ? call.Vector(call.Int("k")) : call[1];
  return ValuesOf(Apply(TopK{call.Int("axis", -1), call.Flag("largest", true)}, {call[0], count}, 2));
}

using enum Precision;

constexpr Operator kReductionOperators[] = {
    {"ArgMax", ImportArgExtreme<true>},
    {"ArgMin", ImportArgExtreme<false>},
    {"CumProd", ImportAccumulate<ReduceKind::kProduct>},
    {"CumSum", ImportAccumulate<ReduceKind::kSum>},
    {"LogCumSumExp", LogCumSumExp, kFloat32},
    {"ReduceL1", [](const Call& call) { return Reduced(call, ReduceKind::kSum, call[0].Map(kAbs)); }},
    {"ReduceL2", ReduceL2, kFloat32},
    {"ReduceLogSum", ReduceLogSum, kFloat32},
    {"ReduceLogSumExp", ReduceLogSumExp, kFloat32},
    {"ReduceMax", ImportReduce<ReduceKind::kMax>},
    {"ReduceMean", ImportReduce<ReduceKind::kMean>},
    {"ReduceMin", ImportReduce<ReduceKind::kMin>},
    {"ReduceProd", ImportReduce<ReduceKind::kProduct>},
    {"ReduceSum", ImportReduce<ReduceKind::kSum>},
    {"ReduceSumSquare", [](const Call& call) { return Reduced(call, ReduceKind::kSum, call[0] * call[0]); }, kFloat32},
    {"TopK", ImportTopK},
};

}  // namespace

Family ReductionOperators() { return {"Reductions", kReductionOperators}; }

}  // namespace triga::onnx
