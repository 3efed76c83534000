#include <algorithm>

#include "base/error.h"
#include "formats/onnx/attribute_names.h"
#include "formats/onnx/writer/emitter.h"
#include "ir/ops/attention.h"
#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/recurrent.h"
#include "ir/ops/rules.h"

// Convolution, pooling, matrix products, normalization and recurrence.
namespace triga::onnx {
namespace {

Order ChannelsFirst(const Window& window) {
  Order order = {0, window.rank() + 1};
  for (int axis = 1; axis <= window.rank(); ++axis) order.push_back(axis);
  return order;
}

DraftAttributes WindowAttributes(const Window& window) {
  DraftAttributes attributes = {
      {"kernel_shape", window.kernel}, {"strides", window.strides}, {"dilations", window.dilations}};
  Ints pads = window.pads_before;
  pads.insert(pads.end(), window.pads_after.begin(), window.pads_after.end());
  const bool is_explicit = window.padding == Padding::kExplicit;
  attributes.push_back(is_explicit ? DraftAttribute{"pads", pads}
                                   : DraftAttribute{"auto_pad", NameOf(window.padding, kPaddings)});
  return attributes;
}

/// The same with explicit pads if the input's size is known, since tools take those most widely.
DraftAttributes WindowAttributes(Window window, const Shape& input) {
  if (window.padding != Padding::kExplicit && input.ranked() && input.Product(1, input.rank() - 1) != kUnknown) {
    for (int axis = 0; axis < window.rank(); ++axis) {
      const WindowAxis along = window.Along(axis, input[axis + 1]);
      window.pads_before[axis] = along.before;
      window.pads_after[axis] = along.after;
    }
    window.padding = Padding::kExplicit;
  }
  return WindowAttributes(window);
}

void DefineActivated(Emitter& out, const Node& node, Ref y, const Function& activation, const Order& order = {}) {
  out.Define(node.outputs[0], out.Apply(activation, y, RealType(out.graph()[node.outputs[0]])), order);
}

Ref EmitConvolution(Emitter& out, const Node& node, std::string type, const Window& window, int64_t groups) {
  if (window.ceil_mode) Unsupported("ONNX's convolutions have no ceil_mode");
  DraftAttributes attributes = WindowAttributes(window, out.graph()[node.inputs[0]].shape);
  attributes.push_back({"group", groups});
  const Refs operands = {out.Real(node.inputs[0], ChannelsFirst(window)), out.Real(node.inputs[1]),
                         out.Real(node.input(2)), out.Real(node.input(3))};
  return out.Add(std::move(type), operands, attributes);
}

void EmitConv(Emitter& out, const Node& node, const Conv& op) {
  const Ref y = EmitConvolution(out, node, "Conv", op.window, op.groups);
  DefineActivated(out, node, y, op.activation, ChannelsFirst(op.window));
}

void EmitIntegerConv(Emitter& out, const Node& node, const IntegerConv& op) {
  out.Define(node.outputs[0], EmitConvolution(out, node, "ConvInteger", op.window, op.groups),
             ChannelsFirst(op.window));
}

void EmitConvTranspose(Emitter& out, const Node& node, const ConvTranspose& op) {
  Window window = op.window;
  window.padding = Padding::kExplicit;
  Ints extra;
  for (int axis = 0; axis < window.rank(); ++axis) {
    // Its pads do not depend on the input's length, so any that is long enough will do.
    const WindowAxis along = op.Along(axis, 1 << 20);
    extra.push_back(std::max<int64_t>(-along.after, 0));
    if (along.before < 0 || extra.back() >= std::max(along.stride, along.dilation)) {
      Unsupported("ONNX cannot lengthen the output so far");
    }
    window.pads_before[axis] = along.before;
    window.pads_after[axis] = along.after + extra.back();
  }
  const Ref y = EmitConvolution(out, node, "ConvTranspose", window, op.groups);
  out.draft().nodes.back().attributes.push_back({"output_padding", extra});
  DefineActivated(out, node, y, op.activation, ChannelsFirst(window));
}

void EmitPool(Emitter& out, const Node& node, const Pool& op) {
  const Order order = ChannelsFirst(op.window);
  const Ref x = out.Real(node.inputs[0], order);
  DraftAttributes attributes = WindowAttributes(op.window, out.graph()[node.inputs[0]].shape);
  attributes.push_back({"ceil_mode", op.window.ceil_mode});
  if (op.kind != PoolKind::kMax) attributes.push_back({"count_include_pad", op.kind == PoolKind::kPaddedAverage});
  // ONNX Runtime's integer kernel refuses even dilations of 1.
  if (op.window.dilations == Ints(op.window.rank(), 1)) {
    std::erase_if(attributes, [](const DraftAttribute& attribute) { return attribute.name == "dilations"; });
  }
  const Refs results =
      out.Add(op.kind == PoolKind::kMax ? "MaxPool" : "AveragePool", {x}, attributes, node.outputs.size());
  out.Define(node.outputs[0], results[0], order);
  if (results.size() == 1) return;
  const Ref cells = out.Add("ReduceProd", {out.Add("Shape", {x}, {{"start", 2}})});
  out.Define(node.outputs[1], out.Add("Mod", {results[1], cells}), order);
}

/// An operand of a matrix product, with its last two axes swapped if `transposed`.
Ref Matrix(Emitter& out, TensorId id, bool transposed) {
  if (!transposed) return out.Real(id);
  const Shape& shape = out.graph()[id].shape;
  if (!shape.ranked()) return out.Add("Einsum", {out.Real(id)}, {{"equation", "...ij->...ji"}});
  Order order;
  for (int axis = 0; axis < shape.rank(); ++axis) order.push_back(axis);
  std::swap(order.back(), order[shape.rank() - 2]);
  return out.Real(id, order);
}

void EmitMatMul(Emitter& out, const Node& node, const MatMul& op) {
  const auto is_real_matrix = [&](TensorId id) {
    return out.graph()[id].shape.rank() == 2 && IsFloat(RealType(out.graph()[id]));
  };
  if (is_real_matrix(node.inputs[0]) && is_real_matrix(node.inputs[1])) {
    const Ref y = out.Add("Gemm", out.Reals(node.inputs), {{"transA", op.transpose_a}, {"transB", op.transpose_b}});
    return DefineActivated(out, node, y, op.activation);
  }
  Ref y = out.Add("MatMul", {Matrix(out, node.inputs[0], op.transpose_a), Matrix(out, node.inputs[1], op.transpose_b)});
  if (node.input(2) != kNone) y = out.Add("Add", {y, out.Real(node.inputs[2])});
  DefineActivated(out, node, y, op.activation);
}

void EmitIntegerMatMul(Emitter& out, const Node& node, const IntegerMatMul&) { out.Direct(node, "MatMulInteger"); }

void EmitAttention(Emitter& out, const Node& node, const Attention& op) {
  const Tensor& q = out.graph()[node.inputs[0]];
  const auto by_head = [&](TensorId id, bool transposed) {
    const Ref x = Matrix(out, id, transposed);
    const Shape& shape = out.graph()[id].shape;
    if (shape.ranked() && q.shape.ranked() && shape[1] == q.shape[1] && shape[1] != kUnknown) return x;
    const auto heads = [&](Ref of) {
      return out.Add("Gather", {out.Add("Shape", {of}), out.Scalar(DType::kInt64, 1)});
    };
    const Ref count = heads(out.Stored(node.inputs[0]));
    const Ref each = out.Add("Range", {out.Scalar(DType::kInt64, 0), count, out.Scalar(DType::kInt64, 1)});
    return out.Add("Gather", {x, out.Add("Div", {each, out.Add("Div", {count, heads(x)})})}, {{"axis", 1}});
  };
  const Ref products = out.Add("MatMul", {out.Real(node.inputs[0]), by_head(node.inputs[1], true)});
  Ref scores = out.Add("Mul", {products, out.Scalar(RealType(q), op.scale)});
  if (node.input(3) != kNone) scores = out.Add("Add", {scores, out.Real(node.inputs[3])});
  Ref shares = out.Add("Softmax", {scores});
  if (node.input(3) != kNone)
    shares = out.Add("Where", {out.Add("IsNaN", {shares}), out.Scalar(RealType(q), 0), shares});
  out.Define(node.outputs[0], out.Add("MatMul", {shares, by_head(node.inputs[2], false)}));
}

void EmitSoftmax(Emitter& out, const Node& node, const Softmax& op) {
  const Order order = out.OrderOf(node.inputs[0]);
  const Ref x = out.Real(node.inputs[0], order);
  out.Define(node.outputs[0], out.Add(op.log ? "LogSoftmax" : "Softmax", {x}, {{"axis", Place(order, op.axis)}}),
             order);
}

/// Whether it normalizes over the last axes, with parameters for each of their cells.
bool IsLayerNormalization(const Graph& graph, const Node& node, const Normalize& op) {
  const Shape& shape = graph[node.inputs[0]].shape;
  if (!op.subtract_mean || op.axes.empty() || !shape.ranked() || node.input(1) == kNone) return false;
  const int first = shape.rank() - static_cast<int>(op.axes.size());
  const auto fits = [&](TensorId id) { return id == kNone || graph[id].shape == Part(shape, first, shape.rank()); };
  return fits(node.input(1)) && fits(node.input(2)) &&
         std::all_of(op.axes.begin(), op.axes.end(), [&](int64_t axis) { return shape.Axis(axis) >= first; });
}

void EmitNormalize(Emitter& out, const Node& node, const Normalize& op) {
  if (IsLayerNormalization(out.graph(), node, op)) {
    return out.Direct(node, "LayerNormalization", {{"axis", -std::ssize(op.axes)}, {"epsilon", op.epsilon}});
  }
  const Order order = out.CommonOrder(node);
  const Ref axes = out.Vector(Places(order, op.axes));
  const auto mean = [&](Ref x) { return out.Add("ReduceMean", {x, axes}, {{"noop_with_empty_axes", 1}}); };
  Ref y = out.Real(node.inputs[0], order);
  if (op.subtract_mean) y = out.Add("Sub", {y, mean(y)});
  const Ref epsilon = out.Scalar(RealType(out.graph()[node.inputs[0]]), op.epsilon);
  y = out.Add("Div", {y, out.Add("Sqrt", {out.Add("Add", {mean(out.Add("Mul", {y, y})), epsilon})})});
  if (node.input(1) != kNone) y = out.Add("Mul", {y, out.Real(node.inputs[1], order)});
  if (node.input(2) != kNone) y = out.Add("Add", {y, out.Real(node.inputs[2], order)});
  out.Define(node.outputs[0], y, order);
}

DraftAttributes RecurrentAttributes(const Recurrent& op, int64_t hidden) {
  if (op.cell_clip != 0) Unsupported("ONNX cannot bound an LSTM's cell");
  std::vector<Function> functions = {op.candidate};
  if (op.cell != Cell::kRnn) functions.insert(functions.begin(), op.gate);
  if (op.cell == Cell::kLstm) functions.push_back(op.output);
  std::vector<std::string> names;
  for (const Function& function : functions) {
    const bool plain = function.kind == FunctionKind::kSigmoid || function.kind == FunctionKind::kTanh;
    if (!plain && function != Function::Relu()) Unsupported("the activation {} cannot be written", function.kind);
    names.emplace_back(plain ? ToString(function.kind) : "Relu");
  }
  DraftAttributes attributes = {
      {"hidden_size", hidden}, {"direction", op.reverse ? "reverse" : "forward"}, {"activations", names}};
  if (op.gate_clip != 0) attributes.push_back({"clip", op.gate_clip});
  if (op.cell == Cell::kGru) attributes.push_back({"linear_before_reset", op.reset_after_product});
  if (op.cell == Cell::kLstm) attributes.push_back({"input_forget", op.couple_input_and_forget});
  return attributes;
}

/// The inputs are projected already, so ONNX's input weights are the identity.
void EmitRecurrent(Emitter& out, const Node& node, const Recurrent& op) {
  const Shape& weights = out.graph()[node.inputs[Recurrent::kWeights]].shape;
  if (!weights.known()) Unsupported("the shape of its weights must be known");
  const auto one_direction = [&](Ref x) { return x == Ref::kOmitted ? x : out.Add("Unsqueeze", {x, out.Vector({0})}); };
  const auto input = [&](Recurrent::Input index) { return one_direction(out.Real(node.input(index))); };
  const Ref zeros =
      out.Add("Expand", {out.Scalar(RealType(out.graph()[node.inputs[0]]), 0), out.Vector({weights[0], weights[0]})});
  Ref bias = input(Recurrent::kNewBias);
  if (bias != Ref::kOmitted) bias = out.Add("Pad", {bias, out.Vector({0, 5 * weights[1], 0, 0})});
  Ref lengths = out.Stored(node.input(Recurrent::kLengths));
  if (lengths != Ref::kOmitted) lengths = out.Cast(lengths, DType::kInt32);
  const Refs operands = {out.Real(node.inputs[0]),
                         one_direction(out.Add("EyeLike", {zeros})),
                         input(Recurrent::kWeights),
                         bias,
                         lengths,
                         input(Recurrent::kInitialHidden),
                         input(Recurrent::kInitialCell),
                         input(Recurrent::kPeepholes)};
  const char* type = op.cell == Cell::kLstm ? "LSTM" : op.cell == Cell::kGru ? "GRU" : "RNN";
  Refs results = out.Add(type, operands, RecurrentAttributes(op, weights[1]), node.outputs.size());
  for (size_t index = 0; index < results.size(); ++index) {
    results[index] = out.Add("Squeeze", {results[index], out.Vector({index == 0 ? 1 : 0})});
  }
  out.DefineAll(node, results);
}

}  // namespace

bool EmitLayer(Emitter& emitter, const Node& node) {
  return EmitAny(emitter, node, EmitConv, EmitIntegerConv, EmitConvTranspose, EmitPool, EmitMatMul, EmitIntegerMatMul,
                 EmitAttention, EmitSoftmax, EmitNormalize, EmitRecurrent);
}

}  // namespace triga::onnx
