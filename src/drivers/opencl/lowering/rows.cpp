#include "drivers/opencl/lowering/rows.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/rounding.h"
#include "drivers/opencl/lowering/chain.h"
#include "drivers/opencl/lowering/operators.h"
#include "ir/ops/normalization.h"
#include "ir/ops/reduction.h"
#include "ir/ops/resize.h"

namespace triga::opencl {
namespace {

Rows RowsOf(const Shape& shape, int begin, int end) {
  return {Narrow(shape.Product(0, begin)), Narrow(shape.Product(begin, end)), Narrow(shape.Product(end, shape.rank()))};
}

Ints AllAxes(int rank) {
  Ints axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// A dense tensor in which some chosen axes are neighbours, so that they form its rows.
struct Arranged {
  Arranged(Planner& planner, const Value& x, const Ints& axes) : order(AllAxes(x.shape.rank())) {
    std::vector<bool> chosen(x.shape.rank());
    int end = 0;
    for (const int64_t axis : axes) {
      chosen[x.shape.Axis(axis)] = true;
      end = std::max(end, x.shape.Axis(axis) + 1);
    }
    std::sort(order.begin(), order.begin() + end,
              [&](int64_t a, int64_t b) { return chosen[a] != chosen[b] ? chosen[b] : a < b; });
    value = planner.DenseReal(x.Permuted(order));
    rows = RowsOf(value.shape, end - static_cast<int>(std::count(chosen.begin(), chosen.end(), true)), end);
  }

  Ints order;
  Value value;
  Rows rows;
};

Grid GridOver(const Planner& planner, const Rows& rows) {
  const int64_t across = CeilDiv(rows.inner, 4);
  if (!planner.target().style.gpu) return {.tiling = {.group = {1, 1, 1}}, .items = {across, 1, rows.outer}};

  // Eight vectors side by side fill a cache line. The rest of the group shares the rows, and long rows get a large one.
  const int wide = static_cast<int>(std::bit_ceil<uint64_t>(std::min<int64_t>(across, 8)));
  const int64_t vectors = rows.inner == 1 ? CeilDiv(rows.length, 4) : rows.length;
  Grid grid;
  grid.tiling.group = {wide, static_cast<int>(std::bit_ceil<uint64_t>(std::min<int64_t>(vectors, kGroupSize / wide))),
                       1};
  grid.items = {across, grid.tiling.group[1], rows.outer};
  grid.local_bytes = kGroupSize * 4 * sizeof(float);
  return grid;
}

Value AddSoftmax(Planner& planner, const Value& x, const Softmax& softmax, bool zero_if_masked) {
  const Arranged in(planner, x, {softmax.axis});
  const Value y = planner.Temporary(in.value.dtype, in.value.shape);
  planner.Add({
      .program = "softmax",
      .arguments = {ByValue(SoftmaxArguments{in.rows, softmax.log, zero_if_masked}), in.value.block, y.block,
                    LocalMemory{}},
      .grids = {GridOver(planner, in.rows)},
      .label = "softmax",
  });
  return y;
}

/// A scale or a bias as a dense vector, if it runs along the innermost axis of `in` and no other. Otherwise no value.
Value AlongInnermost(Planner& planner, const Value& value, const Shape& shape, const Arranged& in) {
  if (!value) return {};
  const int64_t length = in.rows.inner == 1 ? in.rows.length : in.rows.inner;
  const std::optional<Value> matrix =
      value.BroadcastTo(shape).Permuted(in.order).Reshaped({shape.elements() / length, length});
  if (!matrix || (matrix->shape[0] > 1 && matrix->strides[0] != 0)) return {};
  return planner.DenseReal(matrix->Sliced(0, 0, 1));
}

Value Resample(Planner& planner, const Value& x, int axis, const AxisSamples& samples) {
  const int64_t outputs = samples.indices.size() / samples.taps;
  const Shape table{outputs, samples.taps};
  const Value indices =
      planner.Upload(Array::Of(table, std::vector<int32_t>(samples.indices.begin(), samples.indices.end())).view());
  const Value weights = planner.Upload({DType::kFloat32, table, samples.weights.data()});
  Shape shape = x.shape;
  shape[axis] = outputs;
  const Value y = planner.Temporary(planner.target().style.storage(), shape);
  const ResampleArguments arguments{RowsOf(x.shape, axis, axis + 1), Narrow(outputs), Narrow(samples.taps)};
  planner.Add({
      .program = "resample",
      .arguments = {ByValue(arguments), planner.DenseReal(x).block, indices.block, weights.block, y.block},
      .grids = {Grid::Of(arguments.rows.outer * outputs * CeilDiv(arguments.rows.inner, 4))},
      .label = "resample",
  });
  return y;
}

}  // namespace

Value AttentionWeights(Planner& planner, const Value& scores) { return AddSoftmax(planner, scores, {}, true); }

void LowerSoftmax(Planner& planner, const Node& node) {
  planner.Write(node.outputs[0], AddSoftmax(planner, planner.Read(node.inputs[0]), *node.op.As<Softmax>(), false));
}

void LowerNormalize(Planner& planner, const Node& node) {
  const Normalize& normalize = *node.op.As<Normalize>();
  const Value x = planner.Read(node.inputs[0]);
  const Value scale = planner.Read(node.input(1));
  const Value bias = planner.Read(node.input(2));
  const Arranged in(planner, x, normalize.axes);

  // The kernel scales before it adds, so it can take the bias only if no scale is left for later.
  const Value fused_scale = AlongInnermost(planner, scale, x.shape, in);
  const bool late_scale = scale && !fused_scale;
  const Value fused_bias = late_scale ? Value{} : AlongInnermost(planner, bias, x.shape, in);
  const bool late_bias = bias && !fused_bias;

  const Value normalized = planner.Temporary(in.value.dtype, in.value.shape);
  const NormalizeArguments arguments{in.rows, normalize.subtract_mean, normalize.epsilon, !!fused_scale, !!fused_bias};
  planner.Add({
      .program = "normalize_rows",
      .arguments = {ByValue(arguments), in.value.block, (fused_scale ? fused_scale : in.value).block,
                    (fused_bias ? fused_bias : in.value).block, normalized.block, LocalMemory{}},
      .grids = {GridOver(planner, in.rows)},
      .label = "normalize",
  });

  Value y = normalized.Permuted(Inverse(in.order));
  if (late_scale || late_bias) {
    Chain chain(y);
    if (late_scale) chain.Apply(BinaryKind::kMul, scale);
    if (late_bias) chain.Apply(BinaryKind::kAdd, bias);
    y = planner.TemporaryFor(node.outputs[0]);
    chain.StoreIn(planner, y);
  }
  planner.Write(node.outputs[0], y);
}

void LowerReduce(Planner& planner, const Node& node) {
  const ReduceKind kind = node.op.As<Reduce>()->kind;
  const Value x = planner.Read(node.inputs[0]);
  const Arranged in(planner, x, node.input(1) == kNone ? AllAxes(x.shape.rank()) : ToInts(planner.OperandsOf(node)[1]));
  const Value y = planner.TemporaryFor(node.outputs[0]);
  planner.Add({
      .program = "reduce",
      .arguments = {ByValue(ReduceArguments{in.rows, static_cast<int>(kind)}), in.value.block, y.block, LocalMemory{}},
      .grids = {GridOver(planner, in.rows)},
      .label = fmt::format("reduce {}", kind),
  });
  planner.Write(node.outputs[0], y);
}

void LowerArgExtreme(Planner& planner, const Node& node) {
  const ArgExtreme& extreme = *node.op.As<ArgExtreme>();
  const Arranged in(planner, planner.Read(node.inputs[0]), {extreme.axis});
  const Value y = planner.TemporaryFor(node.outputs[0]);
  planner.Add({
      .program = "arg_extreme",
      .arguments = {ByValue(ArgExtremeArguments{in.rows, extreme.largest, extreme.last}), in.value.block, y.block},
      .grids = {Grid::Of(y.shape.elements())},
      .label = "arg extreme",
  });
  planner.Write(node.outputs[0], y);
}

void LowerResize(Planner& planner, const Node& node) {
  const Resize& resize = *node.op.As<Resize>();
  Value x = planner.Read(node.inputs[0]);
  Narrow(planner.TypeOf(node.outputs[0]).shape.elements());
  const std::vector<TensorView> operands = planner.OperandsOf(node);
  const Ints axes = resize.axes.empty() ? AllAxes(x.shape.rank()) : resize.axes;
  for (size_t index = 0; index < axes.size(); ++index) {
    const int axis = x.shape.Axis(axes[index]);
    const AxisSamples samples = resize.Samples(operands, index);
    if (!samples.ChangeNothing(x.shape[axis])) x = Resample(planner, x, axis, samples);
  }
  planner.Write(node.outputs[0], x);
}

}  // namespace triga::opencl
