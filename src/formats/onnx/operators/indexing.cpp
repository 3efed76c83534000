#include "ir/ops/indexing.h"

#include "formats/onnx/attribute_names.h"
#include "formats/onnx/operators.h"
#include "ir/ops/search.h"

namespace triga::onnx {
namespace {

/// `op` is a ScatterElements or a ScatterND.
template <class Scatter>
Expr ImportScatter(const Call& call, Scatter op) {
  const bool averages = call.String("reduction", "") == "mean";
  op.update = averages ? ScatterUpdate::kAdd : call.Choice("reduction", kScatterUpdates);
  if (!averages) return Apply(op, {call[0], call[1], call[2]});
  // In a wide type, so that neither the sums nor the counts overflow. A mean of integers rounds down.
  const DType wide = IsFloat(call[0].dtype()) ? DType::kFloat64 : DType::kInt64;
  const Expr x = call[0].As(wide);
  const Expr counts = Apply(op, {x.Filled(x.Lengths(), 1), call[1], x.Filled(call[2].Lengths(), 1)});
  const Expr sums = Apply(op, {x, call[1], call[2].As(wide)});
  return ((IsFloat(wide) ? sums : sums - sums % counts) / counts).As(call[0].dtype());
}

Expr ImportScatterElements(const Call& call) { return ImportScatter(call, ScatterElements{call.Int("axis", 0)}); }

Expr TensorScatter(const Call& call) {
  const Expr cache = call[0];
  const Expr update = call[1];
  const int64_t axis = call.Int("axis", -2);
  Expr places = Along(Iota(update.Length(axis)), axis, update);
  if (call.Optional(2)) places = places + Along(call[2], 0, update);
  if (call.Choice<bool>("mode", {{"linear", false}, {"circular", true}})) places = places % cache.Length(axis);
  return Apply(ScatterElements{axis}, {cache, places.Expanded(update.Lengths()), update});
}

Expr Compress(const Call& call) {
  const Expr kept = Apply(NonZero{}, {call[1]}).Squeezed(0);
  return call.Has("axis") ? call[0].Gathered(call.Int("axis"), kept) : call[0].Reshaped(-1).Gathered(0, kept);
}

Expr ReverseSequence(const Call& call) {
  const Expr x = call[0];
  const int64_t time_axis = call.Int("time_axis", 0);
  const Expr time = Along(Iota(x.Length(time_axis)), time_axis, x);
  const Expr lengths = Along(call[1], call.Int("batch_axis", 1), x);
  return Apply(GatherElements{time_axis}, {x, Where(time < lengths, lengths - 1 - time, time).Expanded(x.Lengths())});
}

Expr OneHot(const Call& call) {
  const int64_t axis = call.Int("axis", -1);
  const Expr indices = call[0].As(DType::kInt64).Unsqueezed(axis);
  const Expr depth = call[1].As(DType::kInt64).Reshaped({});
  const Expr hot = Equal(Where(indices < 0, indices + depth, indices), Along(Iota(depth), axis, indices));
  return Where(hot, call[2].At(0, 1), call[2].At(0, 0));
}

Expr Trilu(const Call& call) {
  const Expr diagonal = DiagonalNumbers(call[0]);
  const Expr limit = call.Optional(1) ? call[1] : diagonal.Scalar(0);
  return Where(call.Flag("upper", true) ? diagonal >= limit : diagonal <= limit, call[0], 0);
}

Values ImportUnique(const Call& call) {
  const Unique op{call.Int("axis", 0), call.Flag("sorted", true)};
  return ValuesOf(Apply(op, {call.Has("axis") ? call[0] : call[0].Reshaped(-1)}, call.outputs()));
}

Expr ImportNonZero(const Call& call) {
  // Runtimes give a scalar one coordinate, as NumPy once did.
  return Apply(NonZero{}, {call[0].shape() == Shape() ? call[0].Unsqueezed(0) : call[0]});
}

constexpr Operator kIndexingOperators[] = {
    {"Compress", Compress},
    {"Gather", [](const Call& call) { return call[0].Gathered(call.Int("axis", 0), call[1]); }},
    {"GatherElements", [](const Call& call) { return Apply(GatherElements{call.Int("axis", 0)}, call.Inputs()); }},
    {"GatherND", [](const Call& call) { return Apply(GatherND{call.Int("batch_dims", 0)}, call.Inputs()); }},
    {"NonMaxSuppression",
     [](const Call& call) { return Apply(NonMaxSuppression{call.Flag("center_point_box")}, call.Inputs()); }},
    {"NonZero", ImportNonZero},
    {"OneHot", OneHot},
    {"ReverseSequence", ReverseSequence},
    {"Scatter", ImportScatterElements},
    {"ScatterElements", ImportScatterElements},
    {"ScatterND", [](const Call& call) { return ImportScatter(call, ScatterND{}); }},
    {"TensorScatter", TensorScatter},
    {"Trilu", Trilu},
    {"Unique", ImportUnique},
};

}  // namespace

Family IndexingOperators() { return {"Indexing and search", kIndexingOperators}; }

}  // namespace triga::onnx
