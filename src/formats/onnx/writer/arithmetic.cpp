#include <algorithm>

#include "base/error.h"
#include "formats/onnx/writer/emitter.h"
#include "ir/elements.h"
#include "ir/ops/conversion.h"
#include "ir/ops/numerical.h"
#include "ir/ops/reduction.h"
#include "ir/ops/reshaping.h"
#include "ir/ops/search.h"

// Element-wise operators, conversions, reductions and searches.
namespace triga::onnx {
namespace {

void EmitUnary(Emitter& out, const Node& node, const Unary& op) {
  const Order order = out.OrderOf(node.inputs[0]);
  const Ref x = out.Real(node.inputs[0], order);
  out.Define(node.outputs[0], out.Apply(op.function, x, RealType(out.graph()[node.inputs[0]])), order);
}

std::pair<std::string, DraftAttributes> TypeAndAttributes(BinaryKind kind, DType dtype) {
  const std::string name(ToString(kind));
  switch (kind) {
    case BinaryKind::kFmod:
      return {"Mod", {{"fmod", 1}}};
    case BinaryKind::kAnd:
    case BinaryKind::kOr:
    case BinaryKind::kXor:
      return {dtype == DType::kBool ? name : "Bitwise" + name, {}};
    case BinaryKind::kShiftLeft:
    case BinaryKind::kShiftRight:
      if (RangeOf(dtype).lowest < 0) Unsupported("the opset that is written cannot shift {}", dtype);
      return {"BitShift", {{"direction", kind == BinaryKind::kShiftLeft ? "LEFT" : "RIGHT"}}};
    default:  // The rest have ONNX's names.
      return {name, {}};
  }
}

void EmitBinary(Emitter& out, const Node& node, const Binary& op) {
  const Order order = out.CommonOrder(node);
  const Refs operands = out.Reals(node.inputs, order);
  const DType dtype = RealType(out.graph()[node.inputs[0]]);
  auto [type, attributes] = TypeAndAttributes(op.kind, dtype);
  Ref y = Ref::kOmitted;
  if (op.kind == BinaryKind::kMod && IsFloat(dtype)) {
    y = out.Add("Sub", {operands[0], out.Add("Mul", {out.Add("Floor", {out.Add("Div", operands)}), operands[1]})});
  } else {
    y = out.Add(type, operands, attributes);
  }
  out.Define(node.outputs[0], out.Apply(op.activation, y, dtype), order);
}

void EmitCompare(Emitter& out, const Node& node, const Compare& op) {
  const Order order = out.CommonOrder(node);
  const bool negated = op.relation == Relation::kNotEqual;
  const Ref holds = out.Add(negated ? "Equal" : std::string(ToString(op.relation)), out.Reals(node.inputs, order));
  out.Define(node.outputs[0], negated ? out.Add("Not", {holds}) : holds, order);
}

void EmitSelect(Emitter& out, const Node& node, const Select&) {
  const Order order = out.CommonOrder(node);
  out.Define(node.outputs[0], out.Add("Where", out.Reals(node.inputs, order)), order);
}

void EmitConversion(Emitter& out, const Node& node) {
  const Order order = out.OrderOf(node.inputs[0]);
  Ref x = out.Real(node.inputs[0], order);
  const DType from = RealType(out.graph()[node.inputs[0]]);
  const DType to = RealType(out.graph()[node.outputs[0]]);
  // ONNX's Cast need not saturate, which models rely on only for narrow types.
  if (IsFloat(from) && IsInteger(to) && SizeOf(to) <= 2) {
    const auto [lowest, highest] = RangeOf(to);
    x = out.Apply(Function::Clamp(static_cast<float>(lowest), static_cast<float>(highest)), x, from);
  }
  out.Define(node.outputs[0], from == to ? x : out.Cast(x, to), order);
}

void EmitCast(Emitter& out, const Node& node, const Cast&) { EmitConversion(out, node); }

void EmitQuantize(Emitter& out, const Node& node, const Quantize&) { EmitConversion(out, node); }

void EmitReinterpret(Emitter& out, const Node& node, const Reinterpret&) {
  const Order order = out.OrderOf(node.inputs[0]);
  out.Bind(node.outputs[0], out.Stored(node.inputs[0], order), order);
}

/// The order of what is left when the axes at `places` are removed.
Order Without(const Order& order, const Ints& places) {
  Order kept;
  for (int64_t place = 0; place < std::ssize(order); ++place) {
    if (std::count(places.begin(), places.end(), place) == 0) kept.push_back(order[place]);
  }
  Order renumbered;
  for (const int64_t axis : kept) {
    renumbered.push_back(std::count_if(kept.begin(), kept.end(), [&](int64_t other) { return other < axis; }));
  }
  return renumbered;
}

void EmitReduce(Emitter& out, const Node& node, const Reduce& op) {
  const std::string type = op.kind == ReduceKind::kProduct ? "ReduceProd" : fmt::format("Reduce{}", op.kind);
  const std::optional<Ints> axes = out.KnownInts(node.input(1));
  const DraftAttributes attributes = {{"keepdims", op.keep_axes}, {"noop_with_empty_axes", node.input(1) != kNone}};
  if (!axes) {
    return out.Define(node.outputs[0], out.Add(type, {out.Real(node.inputs[0]), out.Int64(node.input(1))}, attributes));
  }
  const Order order = out.OrderOf(node.inputs[0]);
  const Ref x = out.Real(node.inputs[0], order);
  Ints places = Places(order, *axes);
  std::sort(places.begin(), places.end());
  // Runtimes have an integer kernel for this spelling only.
  if (op.kind == ReduceKind::kMean && op.keep_axes && order.size() == 4 && places == Ints{2, 3} &&
      RealType(out.graph()[node.inputs[0]]) == DType::kFloat32) {
    return out.Define(node.outputs[0], out.Add("GlobalAveragePool", {x}), order);
  }
  const Ref y = out.Add(type, {x, out.Vector(places)}, attributes);
  out.Define(node.outputs[0], y, op.keep_axes ? order : Without(order, places));
}

void EmitArgExtreme(Emitter& out, const Node& node, const ArgExtreme& op) {
  out.Direct(node, op.largest ? "ArgMax" : "ArgMin",
             {{"axis", op.axis}, {"keepdims", op.keep_axis}, {"select_last_index", op.last}});
}

void EmitAccumulate(Emitter& out, const Node& node, const Accumulate& op) {
  if (op.kind != ReduceKind::kSum) Unsupported("opset {} has no running product", out.document().opset);
  out.Direct(node, "CumSum", {{"exclusive", op.exclusive}, {"reverse", op.reverse}});
}

void EmitTopK(Emitter& out, const Node& node, const TopK& op) {
  const Ref count = out.Add("Reshape", {out.Int64(node.inputs[1]), out.Vector({1})});
  out.DefineAll(node,
                out.Add("TopK", {out.Real(node.inputs[0]), count}, {{"axis", op.axis}, {"largest", op.largest}}, 2));
}

void EmitRange(Emitter& out, const Node& node, const Range&) {
  Refs operands = out.Reals(node.inputs);
  for (size_t index = 0; index < operands.size(); ++index) {
    if (out.graph()[node.inputs[index]].shape != Shape()) operands[index] = out.Add("Squeeze", {operands[index]});
  }
  out.Define(node.outputs[0], out.Add("Range", operands));
}

void EmitNonZero(Emitter& out, const Node& node, const NonZero&) { out.Direct(node, "NonZero"); }

void EmitSuppression(Emitter& out, const Node& node, const NonMaxSuppression& op) {
  Refs operands = out.Reals(node.inputs);
  if (operands.size() > 2) operands[2] = out.Int64(node.inputs[2]);
  out.Define(node.outputs[0], out.Add("NonMaxSuppression", operands, {{"center_point_box", op.centered}}));
}

void EmitUnique(Emitter& out, const Node& node, const Unique& op) {
  out.Direct(node, "Unique", {{"axis", op.axis}, {"sorted", op.sorted}});
}

void EmitDeterminant(Emitter& out, const Node& node, const Determinant&) { out.Direct(node, "Det"); }

void EmitFourier(Emitter& out, const Node& node, const Fourier& op) {
  // Before opset 20, the axis is an attribute, and there must be a batch.
  DraftAttributes attributes = {{"inverse", op.inverse}};
  if (out.document().opset < 20) attributes.push_back({"axis", -2});
  const Ref y = out.Add("DFT", {out.Add("Unsqueeze", {out.Real(node.inputs[0]), out.Vector({0})})}, attributes);
  out.Define(node.outputs[0], out.Add("Squeeze", {y, out.Vector({0})}));
}

void EmitRandom(Emitter& out, const Node& node, const Random& op) {
  DraftAttributes attributes;
  if (op.repeatable) attributes = {{"seed", static_cast<float>(op.seed)}};
  const Ref like = out.Add("ConstantOfShape", {out.Int64(node.inputs[0])});
  out.Define(node.outputs[0], out.Add(op.normal ? "RandomNormalLike" : "RandomUniformLike", {like}, attributes));
}

}  // namespace

bool EmitArithmetic(Emitter& emitter, const Node& node) {
  return EmitAny(emitter, node, EmitUnary, EmitBinary, EmitCompare, EmitSelect, EmitCast, EmitQuantize, EmitReinterpret,
                 EmitReduce, EmitArgExtreme, EmitAccumulate, EmitTopK, EmitRange, EmitNonZero, EmitSuppression,
                 EmitUnique, EmitDeterminant, EmitFourier, EmitRandom);
}

}  // namespace triga::onnx
