#include "ir/ops/movement.h"

#include <algorithm>
#include <numeric>

#include "drivers/opencl/lowering/chain.h"
#include "drivers/opencl/lowering/operators.h"
#include "ir/interpreter.h"
#include "ir/ops/indexing.h"

namespace triga::opencl {
namespace {

/// What the kernel `gather` reads: slices of x along an axis or, if `by_element`, one element for each index.
struct Selection {
  int axis = 0;
  int batch_axes = 0;
  bool by_element = false;
};

Value AddGather(Planner& planner, const Value& x, const Value& indices, Selection selection, const Shape& shape) {
  const auto [axis, batch_axes, by_element] = selection;
  const int64_t slice_bytes = x.shape.Product(axis + 1, x.shape.rank()) * SizeOf(x.dtype);
  const int64_t unit = by_element ? SizeOf(x.dtype) : std::gcd<int64_t>(slice_bytes, 16);
  const GatherArguments arguments{
      .rows = {Narrow(x.shape.Product(0, axis)), Narrow(x.shape[axis]), Narrow(slice_bytes / unit)},
      .unit_bytes = Narrow(unit),
      .index_dtype = static_cast<int>(indices.dtype),
      .index_count = Narrow(by_element ? shape[axis] : indices.shape.Product(batch_axes, indices.shape.rank())),
      .outer_per_batch = Narrow(x.shape.Product(batch_axes, axis)),
      .index_per_unit = by_element,
      .fault = planner.AddFault(fmt::format("an index is out of range for an axis of length {}", x.shape[axis])),
  };
  const Value y = planner.Temporary(x.dtype, shape);
  planner.Add({
      .program = "gather",
      .arguments = {ByValue(arguments), planner.Dense(x).block, planner.Dense(indices).block, y.block,
                    planner.fault_word()},
      .grids = {Grid::Of(y.block->bytes / unit)},
      .label = "gather",
  });
  return y;
}

/// The one constant index of a Gather, if it has that and it is in range.
std::optional<int64_t> OnlyIndex(const Tensor& indices, int64_t length) {
  if (!indices.constant() || indices.shape.elements() != 1) return std::nullopt;
  const int64_t index = ToInts(indices.view())[0];
  if (index < -length || index >= length) return std::nullopt;
  return index < 0 ? index + length : index;
}

/// Pads one axis with its own elements. The reference pads a row of indices, so its rules are not written again here.
Value PadByIndex(Planner& planner, const Node& node, const Value& x, int axis, const Ints& pads) {
  Ints places(x.shape[axis]);
  std::iota(places.begin(), places.end(), 0);
  const Array row = Array::Of({x.shape[axis]}, places);
  const Array counts = Array::Of({2}, pads);
  Shape shape = x.shape;
  shape[axis] += pads[0] + pads[1];
  const Array indices(DType::kInt64, {shape[axis]});
  EvaluateNode(node, std::vector{row.view(), counts.view()}, std::vector{indices.view()});
  return AddGather(planner, x, planner.Upload(indices.view()), {axis}, shape);
}

Value PadWithConstant(Planner& planner, const Node& node, Value x, const Ints& pads) {
  Value fill = planner.Read(node.input(2));
  if (!fill) fill = planner.Upload(Array::Of<int32_t>({}, {0}).view());
  const Value y = planner.TemporaryFor(node.outputs[0]);
  Chain(*fill.Reshaped({})).StoreIn(planner, y);

  Value middle = y;
  for (int axis = 0; axis < x.shape.rank(); ++axis) {
    const int64_t from = std::max<int64_t>(-pads[axis], 0);
    const int64_t to = std::max<int64_t>(pads[axis], 0);
    const int64_t kept = std::min(x.shape[axis] - from, y.shape[axis] - to);
    if (kept <= 0) return y;
    x = x.Sliced(axis, from, kept);
    middle = middle.Sliced(axis, to, kept);
  }
  Chain(x).StoreIn(planner, middle);
  return y;
}

}  // namespace

void LowerReshaping(Planner& planner, const Node& node) {
  planner.Write(node.outputs[0], planner.Reshaped(planner.Read(node.inputs[0]), planner.TypeOf(node.outputs[0]).shape));
}

void LowerStridedRead(Planner& planner, const Node& node) {
  const Value x = planner.Read(node.inputs[0]);
  const Shape& shape = planner.TypeOf(node.outputs[0]).shape;
  Narrow(shape.elements());
  const StridedRead read = StridedReadOf(node.op, planner.OperandsOf(node), shape);

  // The read counts in a dense x, and this x may have strides of its own. None of these operators steps along more
  // than one axis of x at once, so a step can be taken apart into coordinates just as an offset can.
  const auto distance = [&](int64_t elements) {
    int64_t sum = 0;
    for (int axis = x.shape.rank() - 1; axis >= 0; elements /= x.shape[axis--])
      sum += elements % x.shape[axis] * x.strides[axis];
    return sum;
  };
  Value y{x.block, x.dtype, shape, shape, x.offset + distance(read.offset)};
  for (int axis = 0; axis < shape.rank(); ++axis) y.strides[axis] = distance(read.strides[axis]);
  planner.Write(node.outputs[0], y);
}

void LowerTile(Planner& planner, const Node& node) {
  Value x = planner.Read(node.inputs[0]);
  const Shape& shape = planner.TypeOf(node.outputs[0]).shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == x.shape[axis]) continue;
    const int64_t outer = x.shape.Product(0, axis);
    const int64_t inner = x.shape.Product(axis, shape.rank());
    const Value repeated =
        planner.Reshaped(x, {outer, 1, inner}).BroadcastTo({outer, shape[axis] / x.shape[axis], inner});
    x.shape[axis] = shape[axis];
    x = planner.Reshaped(repeated, x.shape);
  }
  planner.Write(node.outputs[0], x);
}

void LowerConcat(Planner& planner, const Node& node) {
  const Value y = planner.TemporaryFor(node.outputs[0]);
  const int axis = y.shape.Axis(node.op.As<Concat>()->axis);
  int64_t begin = 0;
  for (const TensorId input : node.inputs) {
    const Value part = planner.Read(input);
    Chain(part).StoreIn(planner, y.Sliced(axis, begin, part.shape[axis]));
    begin += part.shape[axis];
  }
  planner.Write(node.outputs[0], y);
}

void LowerPad(Planner& planner, const Node& node) {
  Value x = planner.Read(node.inputs[0]);
  const Ints pads = ToInts(planner.OperandsOf(node)[1]);
  if (node.op.As<Pad>()->mode == PadMode::kConstant)
    return planner.Write(node.outputs[0], PadWithConstant(planner, node, x, pads));

  Narrow(planner.TypeOf(node.outputs[0]).shape.elements());
  for (int axis = 0; axis < x.shape.rank(); ++axis) {
    const Ints sides{pads[axis], pads[x.shape.rank() + axis]};
    if (sides != Ints{0, 0}) x = PadByIndex(planner, node, x, axis, sides);
  }
  planner.Write(node.outputs[0], x);
}

void LowerGather(Planner& planner, const Node& node) {
  const Gather& gather = *node.op.As<Gather>();
  const Value x = planner.Read(node.inputs[0]);
  const Shape& shape = planner.TypeOf(node.outputs[0]).shape;
  const int axis = x.shape.Axis(gather.axis);
  if (const std::optional<int64_t> index = OnlyIndex(planner.graph()[node.inputs[1]], x.shape[axis])) {
    return planner.Write(node.outputs[0], planner.Reshaped(x.Sliced(axis, *index, 1), shape));
  }
  const Selection selection{axis, static_cast<int>(gather.batch_axes)};
  planner.Write(node.outputs[0], AddGather(planner, x, planner.Read(node.inputs[1]), selection, shape));
}

void LowerGatherElements(Planner& planner, const Node& node) {
  Value x = planner.Read(node.inputs[0]);
  const Value indices = planner.Read(node.inputs[1]);
  const int axis = x.shape.Axis(node.op.As<GatherElements>()->axis);
  for (int other = 0; other < x.shape.rank(); ++other) {
    if (other != axis) x = x.Sliced(other, 0, indices.shape[other]);
  }
  planner.Write(node.outputs[0], AddGather(planner, x, indices, {.axis = axis, .by_element = true}, indices.shape));
}

/// Its operands decide its shape, so they are known, and its elements with them.
void LowerRange(Planner& planner, const Node& node) {
  const TensorView& type = planner.TypeOf(node.outputs[0]);
  const Array values(type.dtype, type.shape);
  EvaluateNode(node, planner.OperandsOf(node), std::vector{values.view()});
  planner.Write(node.outputs[0], planner.Upload(values.view()));
}

}  // namespace triga::opencl
