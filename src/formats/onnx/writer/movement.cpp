#include "ir/ops/movement.h"

#include <algorithm>

#include "base/error.h"
#include "formats/onnx/attribute_names.h"
#include "formats/onnx/writer/emitter.h"
#include "ir/ops/indexing.h"
#include "ir/ops/reshaping.h"

// Operators that move, index or resample elements.
namespace triga::onnx {
namespace {

/// Lets the node's output, whose axis i is axis permutation[i] of its input, share the input's ONNX value.
void Relabel(Emitter& out, const Node& node, const Ints& permutation) {
  const Order held = out.OrderOf(node.inputs[0]);
  Order order(permutation.size());
  for (int64_t axis = 0; axis < std::ssize(permutation); ++axis) order[Place(held, permutation[axis])] = axis;
  out.Bind(node.outputs[0], out.Stored(node.inputs[0], held), order);
}

void EmitTranspose(Emitter& out, const Node& node, const Transpose& op) {
  op.permutation.empty() ? out.Direct(node, "Transpose") : Relabel(out, node, op.permutation);
}

/// Emits a Reshape, Squeeze or Unsqueeze of a tensor that is held in another order, if that needs no Transpose.
bool ReshapeAsHeld(Emitter& out, const Node& node) {
  const Shape& from = out.graph()[node.inputs[0]].shape;
  const Shape& to = out.graph()[node.outputs[0]].shape;
  if (const auto permutation = AsPermutation(from, to)) {
    Relabel(out, node, *permutation);
    return true;
  }
  const Order held = out.OrderOf(node.inputs[0]);
  const std::optional<Order> order = held.empty() ? std::nullopt : AfterReshape(from, held, to);
  if (!order) return false;
  const Refs operands = {out.Real(node.inputs[0], held), out.Vector(Arranged(to, *order))};
  out.Define(node.outputs[0], out.Add("Reshape", operands), *order);
  return true;
}

void EmitReshape(Emitter& out, const Node& node, const Reshape& op) {
  const std::optional<Ints> lengths = out.KnownInts(node.inputs[1]);
  const bool allow_zero = !op.zero_copies && (!lengths || std::count(lengths->begin(), lengths->end(), 0) > 0);
  const Refs operands = {out.Real(node.inputs[0]), out.Int64(node.inputs[1])};
  out.Define(node.outputs[0], out.Add("Reshape", operands, {{"allowzero", allow_zero}}));
}

/// An operator whose first input is the data, and whose others are lengths or axes.
template <class T>
void EmitWithIndices(Emitter& out, const Node& node, const T&) {
  out.Define(node.outputs[0],
             out.Add(std::string(node.op.name()), {out.Real(node.inputs[0]), out.Int64(node.input(1))}));
}

void EmitSqueeze(Emitter& out, const Node& node, const Squeeze& op) {
  if (out.KnownInts(node.input(1)) != Ints()) return EmitWithIndices(out, node, op);
  out.Bind(node.outputs[0], out.Stored(node.inputs[0]));
}

void EmitShapeOf(Emitter& out, const Node& node, const ShapeOf&) {
  const Order order = out.OrderOf(node.inputs[0]);
  Ref lengths = out.Add("Shape", {out.Stored(node.inputs[0], order)});
  Ints places;
  for (int64_t axis = 0; axis < std::ssize(order); ++axis) places.push_back(Place(order, axis));
  if (!order.empty()) lengths = out.Add("Gather", {lengths, out.Vector(places)});
  out.Define(node.outputs[0], lengths);
}

void EmitSlice(Emitter& out, const Node& node, const Slice&) {
  const std::optional<Ints> axes = out.KnownInts(node.input(3));
  const Order order = axes ? out.OrderOf(node.inputs[0]) : Order();
  const Refs operands = {out.Real(node.inputs[0], order), out.Int64(node.inputs[1]), out.Int64(node.inputs[2]),
                         axes ? out.Vector(Places(order, *axes)) : out.Int64(node.input(3)), out.Int64(node.input(4))};
  out.Define(node.outputs[0], out.Add("Slice", operands), order);
}

void EmitConcat(Emitter& out, const Node& node, const Concat& op) {
  const Order order = out.CommonOrder(node);
  out.Define(node.outputs[0], out.Add("Concat", out.Reals(node.inputs, order), {{"axis", Place(order, op.axis)}}),
             order);
}

void EmitPad(Emitter& out, const Node& node, const Pad& op) {
  const std::optional<Ints> pads = out.KnownInts(node.inputs[1]);
  const Order order = pads ? out.OrderOf(node.inputs[0]) : Order();
  Ints arranged;
  for (const size_t side : {size_t{0}, order.size()}) {
    for (const int64_t axis : order) arranged.push_back((*pads)[side + axis]);
  }
  const DraftAttributes attributes = {{"mode", NameOf(op.mode, kPadModes)}};
  const Ref counts = order.empty() ? out.Int64(node.inputs[1]) : out.Vector(arranged);
  if (node.input(2) == kNone) {
    return out.Define(node.outputs[0], out.Add("Pad", {out.Real(node.inputs[0], order), counts}, attributes), order);
  }
  // The value is given as it is stored.
  const Ref y = out.Add("Pad", {out.Stored(node.inputs[0], order), counts, out.Stored(node.inputs[2])}, attributes);
  out.Bind(node.outputs[0], y, order);
}

void EmitGather(Emitter& out, const Node& node, const Gather& op) {
  const Shape& shape = out.graph()[node.inputs[0]].shape;
  if (op.batch_axes != 0) {
    if (!shape.ranked() || shape.Axis(op.axis) != op.batch_axes) Unsupported("ONNX cannot gather so within a batch");
    const Ref tuples = out.Add("Unsqueeze", {out.Int64(node.inputs[1]), out.Vector({-1})});
    const Ref y = out.Add("GatherND", {out.Real(node.inputs[0]), tuples}, {{"batch_dims", op.batch_axes}});
    return out.Define(node.outputs[0], y);
  }
  const Order order = out.graph()[node.inputs[1]].shape.rank() == 1 ? out.OrderOf(node.inputs[0]) : Order();
  const Refs operands = {out.Real(node.inputs[0], order), out.Stored(node.inputs[1])};
  out.Define(node.outputs[0], out.Add("Gather", operands, {{"axis", Place(order, op.axis)}}), order);
}

void EmitGatherElements(Emitter& out, const Node& node, const GatherElements& op) {
  out.Direct(node, "GatherElements", {{"axis", op.axis}});
}

void EmitGatherND(Emitter& out, const Node& node, const GatherND& op) {
  const Refs operands = {out.Real(node.inputs[0]), out.Int64(node.inputs[1])};
  out.Define(node.outputs[0], out.Add("GatherND", operands, {{"batch_dims", op.batch_axes}}));
}

void EmitScatterElements(Emitter& out, const Node& node, const ScatterElements& op) {
  out.Direct(node, "ScatterElements", {{"axis", op.axis}, {"reduction", NameOf(op.update, kScatterUpdates)}});
}

void EmitScatterND(Emitter& out, const Node& node, const ScatterND& op) {
  const Refs operands = {out.Real(node.inputs[0]), out.Int64(node.inputs[1]), out.Real(node.inputs[2])};
  out.Define(node.outputs[0], out.Add("ScatterND", operands, {{"reduction", NameOf(op.update, kScatterUpdates)}}));
}

/// Whether the shapes are those of a channels-last picture that changes its height.
bool ResizesChannelsLast(const Shape& from, const Shape& to) {
  return from.rank() == 4 && from.known() && to.known() && from[0] == to[0] && from[1] != to[1] && from[3] == to[3];
}

void EmitResize(Emitter& out, const Node& node, const Resize& op) {
  const Shape& result = out.graph()[node.outputs[0]].shape;
  // Most tools resize only the last two axes.
  const bool is_picture = ResizesChannelsLast(out.graph()[node.inputs[0]].shape, result);
  const Order order = is_picture ? Order{0, 3, 1, 2} : out.OrderOf(node.inputs[0]);
  DraftAttributes attributes = {{"mode", NameOf(op.interpolation, kInterpolations)},
                                {"coordinate_transformation_mode", NameOf(op.coordinates, kCoordinates)},
                                {"nearest_mode", NameOf(op.rounding, kNearestRoundings)},
                                {"keep_aspect_ratio_policy", NameOf(op.aspect_ratio, kAspectRatios)},
                                {"cubic_coeff_a", op.cubic_a},
                                {"exclude_outside", op.exclude_outside},
                                {"antialias", op.antialias},
                                {"extrapolation_value", op.fill}};
  Ints axes = op.axes;
  for (int axis = 0; op.axes.empty() && axis < result.rank(); ++axis) axes.push_back(axis);
  Refs operands = {out.Real(node.inputs[0], order), out.Real(node.input(3)), Ref::kOmitted, Ref::kOmitted};
  // Few tools know the attribute `axes`, so constants are given for every axis.
  const bool plain = result.ranked() && node.input(3) == kNone && op.aspect_ratio == AspectRatio::kStretch;
  if (plain && out.graph().IsConstant(node.input(2))) {
    const std::vector<float> given = ToFloats(out.graph()[node.inputs[2]].view());
    std::vector<float> scales(result.rank(), 1);
    for (size_t index = 0; index < axes.size(); ++index) scales[Place(order, result.Axis(axes[index]))] = given[index];
    operands[2] = out.Constant(Array::Of({result.rank()}, scales).view());
  } else if (plain && node.input(1) != kNone && result.known()) {
    Ints sizes(result.rank());
    for (int axis = 0; axis < result.rank(); ++axis) sizes[Place(order, axis)] = result[axis];
    operands[3] = out.Vector(sizes);
  } else {
    operands[2] = out.Real(node.input(2));
    operands[3] = out.Int64(node.input(1));
    if (!axes.empty()) attributes.push_back({"axes", Places(order, axes)});
  }
  out.Define(node.outputs[0], out.Add("Resize", operands, attributes), order);
}

void EmitGridSample(Emitter& out, const Node& node, const GridSample& op) {
  const bool had_prefix = out.document().opset < 20 && op.interpolation != Interpolation::kNearest;
  out.Direct(node, "GridSample",
             {{"mode", (had_prefix ? "bi" : "") + NameOf(op.interpolation, kInterpolations)},
              {"padding_mode", NameOf(op.outside, kOutsides)},
              {"align_corners", op.align_corners}});
}

void EmitRoiAlign(Emitter& out, const Node& node, const RoiAlign& op) {
  const Ref boxes = out.Add("Add", {out.Real(node.inputs[1]), out.Scalar(RealType(out.graph()[node.inputs[1]]), 0.5)});
  const DraftAttributes attributes = {{"output_height", op.rows},
                                      {"output_width", op.columns},
                                      {"sampling_ratio", op.samples},
                                      {"mode", op.largest ? "max" : "avg"}};
  out.Define(node.outputs[0],
             out.Add("RoiAlign", {out.Real(node.inputs[0]), boxes, out.Int64(node.inputs[2])}, attributes));
}

}  // namespace

bool EmitMovement(Emitter& emitter, const Node& node) {
  if (IsReshaping(node.op) && ReshapeAsHeld(emitter, node)) return true;
  return EmitAny(emitter, node, EmitTranspose, EmitReshape, EmitSqueeze, &EmitWithIndices<Unsqueeze>,
                 &EmitWithIndices<Expand>, &EmitWithIndices<Tile>, EmitShapeOf, EmitSlice, EmitConcat, EmitPad,
                 EmitGather, EmitGatherElements, EmitGatherND, EmitScatterElements, EmitScatterND, EmitResize,
                 EmitGridSample, EmitRoiAlign);
}

}  // namespace triga::onnx
