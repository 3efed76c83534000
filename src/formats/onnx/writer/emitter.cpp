#include "formats/onnx/writer/emitter.h"

#include <algorithm>
#include <numbers>

#include "base/error.h"
#include "formats/onnx/schema.h"
#include "ir/elements.h"
#include "ir/interpreter.h"
#include "ir/ops/movement.h"
#include "ir/ops/rules.h"

namespace triga::onnx {
namespace {

/// Whether a tensor of that shape is the very same ONNX value in both orders.
bool Interchangeable(const Shape& shape, const Order& a, const Order& b) {
  return a == b || (SameSequence(shape, a, b) && Arranged(shape, a) == Arranged(shape, b));
}

}  // namespace

void Emitter::EmitNodes() {
  for (const Node& node : graph_.nodes) {
    node_name_ = node.origins.empty() ? std::string(node.op.name()) : node.origins.front().name;
    computes_in_float32_ =
        node.op.traits().reads == Reads::kValues && RealType(graph_[node.outputs[0]]) == DType::kFloat32;
    try {
      const bool emitted = EmitLayer(*this, node) || EmitDecoderPart(*this, node) || EmitArithmetic(*this, node) ||
                           EmitMovement(*this, node) || EmitControlFlow(*this, node);
      if (!emitted) Unsupported("{} cannot be written as ONNX", node.op.name());
    } catch (const Error& error) {
      throw error.At(ToString(node));
    }
  }
}

void Emitter::Bind(TensorId id, Ref stored, Order order) {
  held_[id] = {{stored, Abridged(std::move(order))}};
  if (document_.NameOf(stored).empty()) document_.NameOf(stored) = graph_[id].name;
}

void Emitter::Define(TensorId id, Ref real, const Order& order) {
  Bind(id, graph_[id].quantization ? Convert("QuantizeLinear", real, graph_[id], order) : real, order);
}

Ref Emitter::Stored(TensorId id, const Order& order) {
  if (id == kNone) return Ref::kOmitted;
  const Tensor& tensor = graph_[id];
  const bool scalar_will_do = tensor.shape.elements() == 1 && tensor.shape.rank() < std::ssize(order);
  const Order wanted = scalar_will_do ? Order() : Abridged(order);
  for (const Held& held : held_[id]) {
    if (tensor.constant() ? held.order == wanted : Interchangeable(tensor.shape, held.order, wanted)) return held.ref;
  }
  if (tensor.constant()) return held_[id].emplace_back(Held{ArrangedConstant(tensor, wanted), wanted}).ref;

  const Order from = OrderOf(id);
  Ints permutation;
  for (const int64_t axis : Spelled(wanted, from.size())) permutation.push_back(Place(from, axis));
  // Tools expect every operator of a quantized model, even this one, to stand between its own conversions.
  Ref transposed = Add("Transpose", {Real(id, from)}, {{"perm", permutation}});
  if (tensor.quantization) transposed = Convert("QuantizeLinear", transposed, tensor, wanted);
  return held_[id].emplace_back(Held{transposed, wanted}).ref;
}

Ref Emitter::Real(TensorId id, const Order& order) {
  const Ref stored = Stored(id, order);
  if (id != kNone && graph_[id].dtype == DType::kFloat16 && computes_in_float32_) return Cast(stored, DType::kFloat32);
  return id != kNone && graph_[id].quantization ? Convert("DequantizeLinear", stored, graph_[id], order) : stored;
}

Refs Emitter::Reals(const std::vector<TensorId>& ids, const Order& order) {
  Refs reals;
  for (const TensorId id : ids) reals.push_back(Real(id, order));
  return reals;
}

Order Emitter::CommonOrder(const Node& node) const {
  const Shape& result = graph_[node.outputs[0]].shape;
  Order order;
  for (const TensorId id : node.inputs) {
    if (id == kNone || graph_[id].constant() || graph_[id].shape.elements() == 1) continue;
    if (!result.ranked() || graph_[id].shape.rank() != result.rank()) return {};
    if (order.empty()) order = OrderOf(id);
  }
  return order;
}

void Emitter::DefineAll(const Node& node, const Refs& reals) {
  for (size_t index = 0; index < node.outputs.size(); ++index) Define(node.outputs[index], reals[index]);
}

void Emitter::Direct(const Node& node, std::string type, DraftAttributes attributes) {
  DefineAll(node, Add(std::move(type), Reals(node.inputs), std::move(attributes), node.outputs.size()));
}

Ref Emitter::Int64(TensorId id) {
  if (id == kNone || graph_[id].dtype == DType::kInt64) return Stored(id);
  const std::optional<Ints> known = KnownInts(id);
  return known ? Constant(Array::Of(graph_[id].shape, *known).view()) : Cast(Stored(id), DType::kInt64);
}

std::optional<Ints> Emitter::KnownInts(TensorId id) const {
  return graph_.IsConstant(id) ? std::optional(ToInts(graph_[id].view())) : std::nullopt;
}

Ref Emitter::ArrangedConstant(const Tensor& tensor, const Order& order) {
  if (order.empty()) return Initializer(tensor);
  const Shape aligned = Joined(Shape::Filled(std::ssize(order) - tensor.shape.rank(), 1), tensor.shape);
  const Shape shape(Arranged(aligned, order));
  Array arranged(tensor.dtype, shape);
  const std::vector<TensorView> inputs = {{tensor.dtype, aligned, tensor.view().data}};
  EvaluateNode({Transpose{order}}, inputs, std::vector{arranged.view()});
  return Initializer({tensor.name, tensor.dtype, shape, nullptr, Blob(std::move(arranged).Release())});
}

Ref Emitter::Convert(std::string type, Ref x, const Tensor& quantized, const Order& order) {
  const Quantization& quantization = *quantized.quantization;
  if (SizeOf(quantized.dtype) > (type == "QuantizeLinear" ? 2 : 4)) {
    Unsupported("ONNX has no {} for {}", type, quantized.dtype);
  }
  const Shape shape = quantization.per_axis() ? Shape{std::ssize(quantization.scales)} : Shape();
  Array zero_points(quantized.dtype, shape);
  CastElements(Array::Of(shape, quantization.zero_points).view(), zero_points.view());
  Refs& parameters = parameters_[{&quantization, quantized.dtype}];
  if (parameters.empty()) {
    parameters = {Constant(Array::Of(shape, quantization.scales).view()), Constant(zero_points.view())};
  }
  DraftAttributes attributes;
  if (quantization.per_axis()) {
    const int64_t added_axes = order.empty() ? 0 : std::ssize(order) - quantized.shape.rank();
    attributes = {{"axis", Place(order, quantization.axis + added_axes)}};
  }
  const Ref converted = Add(type, {x, parameters[0], parameters[1]}, std::move(attributes));
  draft_.nodes.back().name += "/" + type;
  return converted;
}

Ref Emitter::Add(std::string type, Refs inputs, DraftAttributes attributes) {
  return Add(std::move(type), std::move(inputs), std::move(attributes), 1)[0];
}

Refs Emitter::Add(std::string type, Refs inputs, DraftAttributes attributes, size_t outputs) {
  while (!inputs.empty() && inputs.back() == Ref::kOmitted) inputs.pop_back();
  Refs results(outputs);
  for (Ref& result : results) result = document_.NewValue();
  draft_.nodes.push_back({std::move(type), node_name_, std::move(inputs), results, std::move(attributes)});
  return results;
}

Ref Emitter::Initializer(Tensor tensor) {
  const Ref ref = document_.NewValue(tensor.name);
  draft_.initializers.push_back({ref, std::move(tensor)});
  return ref;
}

Ref Emitter::Constant(const TensorView& view) {
  return Initializer({.dtype = view.dtype, .shape = view.shape, .data = Blob(Array::Copy(view).Release())});
}

Ref Emitter::Scalar(DType dtype, double value) {
  const Array scalar(dtype, {});
  CastElements({DType::kFloat64, {}, &value}, scalar.view());
  return Constant(scalar.view());
}

Ref Emitter::Vector(const Ints& values) { return Constant(Array::Of({std::ssize(values)}, values).view()); }

Ref Emitter::Cast(Ref x, DType to) { return Add("Cast", {x}, {{"to", ElementTypeOf(to).code}}); }

Ref Emitter::Apply(const Function& function, Ref x, DType dtype) {
  const auto number = [&](double value) { return Scalar(dtype, value); };
  const auto bound = [&](float value) { return std::isinf(value) ? Ref::kOmitted : number(value); };
  const auto gated = [&](Ref odd) { return Add("Mul", {Add("Mul", {x, Add("Add", {odd, number(1)})}), number(0.5)}); };
  switch (function.kind) {
    case FunctionKind::kIdentity:
      return x;
    case FunctionKind::kRsqrt:
      return Add("Reciprocal", {Add("Sqrt", {x})});
    case FunctionKind::kClamp:
      if (function == Function::Relu() && IsFloat(dtype)) return Add("Relu", {x});
      return Add("Clip", {x, bound(function.alpha), bound(function.beta)});
    case FunctionKind::kLeakyRelu:
    case FunctionKind::kElu:
      return Add(std::string(ToString(function.kind)), {x}, {{"alpha", function.alpha}});
    case FunctionKind::kHardSigmoid:
      return Add("HardSigmoid", {x}, {{"alpha", function.alpha}, {"beta", function.beta}});
    case FunctionKind::kSilu:
      return Add("Mul", {x, Add("Sigmoid", {x})});
    case FunctionKind::kGelu:
      return gated(Add("Erf", {Add("Div", {x, number(std::sqrt(2.0))})}));
    case FunctionKind::kGeluTanh: {
      const Ref cubic = Add("Add", {x, Add("Mul", {Add("Pow", {x, number(3)}), number(0.044715)})});
      return gated(Add("Tanh", {Add("Mul", {cubic, number(std::sqrt(2 / std::numbers::pi))})}));
    }
    case FunctionKind::kNot:
      return Add(dtype == DType::kBool ? "Not" : "BitwiseNot", {x});
    default:  // The rest have ONNX's names.
      return Add(std::string(ToString(function.kind)), {x});
  }
}

}  // namespace triga::onnx
