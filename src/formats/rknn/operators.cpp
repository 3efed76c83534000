#include "formats/rknn/operators.h"

#include <algorithm>

#include "base/text.h"
#include "formats/rknn/node_view.h"

namespace triga::rknn {
namespace {

constexpr int64_t kLongestAxis = 8192;
constexpr int kMostAxes = 5;

Lengths ShapeOf(const triga_driver_tensor& tensor) { return {tensor.shape, static_cast<size_t>(tensor.rank)}; }

bool IsAmong(std::string_view word, std::string_view words) { return std::ranges::count(Split(words, ' '), word) > 0; }

std::string TensorRefusal(const triga_driver_tensor& tensor) {
  if (tensor.is_constant) return "";
  if (tensor.bytes == 0) return "the NPU needs shapes that are fixed and not empty";
  if (tensor.rank == 0 || tensor.rank > kMostAxes) return fmt::format("the NPU takes 1 to {} axes", kMostAxes);
  const bool is_float = tensor.type == TRIGA_DRIVER_FLOAT32 || tensor.type == TRIGA_DRIVER_FLOAT16;
  // What is quantized to 16 bits is computed in fp16.
  const bool is_narrow = tensor.type >= TRIGA_DRIVER_INT8 && tensor.type <= TRIGA_DRIVER_UINT16;
  return is_float || (is_narrow && tensor.scale_count == 1) ? "" : "the NPU computes only in fp16 and quantized int8";
}

std::string FunctionRule(const NodeView& node) {
  const std::string_view function = node.Choice("function", "Identity");
  constexpr std::string_view kOffered =
      "Identity Clamp LeakyRelu Elu Sigmoid Tanh Softplus HardSigmoid HardSwish Silu Gelu GeluTanh";
  return IsAmong(function, kOffered) ? "" : fmt::format("the NPU has no {}", function);
}

/// `most` is for the kernel, the strides and the pads.
std::string WindowRule(const NodeView& node, std::array<int64_t, 3> most) {
  if (node.Integers("kernel").size() > 2) return "the NPU's windows have one or two axes";
  if (node.Largest("kernel") > most[0] || node.Largest("strides") > most[1] ||
      std::max(node.Largest("pads_before"), node.Largest("pads_after")) > most[2]) {
    return fmt::format("the NPU takes kernels up to {}, strides up to {} and pads up to {}", most[0], most[1], most[2]);
  }
  return "";
}

std::string ConvRule(const NodeView& node) {
  if (!node.ConstantFrom(1)) return "the NPU needs constant weights";
  // The toolkit rewrites larger strides, such as those that cut a picture into patches.
  return WindowRule(node, {32, 32, 15});
}

std::string ConvTransposeRule(const NodeView& node) {
  const auto offered = [](int64_t stride) { return stride == 1 || stride == 2 || stride == 4 || stride == 8; };
  return std::ranges::all_of(node.Integers("strides"), offered) ? ConvRule(node) : "the NPU's strides are 1, 2, 4 or 8";
}

std::string PoolRule(const NodeView& node) {
  if (node.outputs() > 1) return "the NPU gives no indices";
  if (node.Largest("dilations") > 1) return "the NPU's pooling has no dilation";
  // The toolkit makes a larger kernel from several passes.
  return WindowRule(node, {31, 8, 15});
}

std::string BinaryRule(const NodeView& node) {
  const std::string_view kind = node.Choice("kind", "Add");
  if (kind == "Pow" || kind == "PRelu") return node.ConstantFrom(1) ? "" : "the NPU needs a constant second operand";
  return IsAmong(kind, "Add Sub Mul Div Min Max") ? "" : fmt::format("the NPU has no {}", kind);
}

std::string MatMulRule(const NodeView& node) {
  const Lengths a = ShapeOf(*node.input(0));
  if (a.size() < 2 || node.input(1)->rank < 2) return "the NPU multiplies matrices, not vectors";
  const int64_t depth = a[a.size() - 1 - node.Integer("transpose_a", 0)];
  return depth <= kLongestAxis ? "" : fmt::format("the NPU sums at most {} products", kLongestAxis);
}

std::string AttentionRule(const NodeView& node) {
  return ShapeOf(*node.input(0))[1] == ShapeOf(*node.input(1))[1] ? "" : "the NPU has no grouped attention";
}

std::string SoftmaxRule(const NodeView& node) { return node.Integer("log", 0) ? "the NPU has no LogSoftmax" : ""; }

std::string NormalizeRule(const NodeView& node) {
  if (!node.ConstantFrom(1)) return "the NPU needs a constant scale and bias";
  const Lengths axes = node.Integers("axes");
  const bool last = axes.size() == 1 && (axes[0] == -1 || axes[0] == node.output().rank - 1);
  return last ? "" : "the NPU normalizes only along the last axis";
}

std::string ShapeOperandsRule(const NodeView& node) {
  return node.ConstantFrom(1) ? "" : "the NPU needs constant shapes, axes and indices";
}

std::string GatherRule(const NodeView& node) {
  if (node.input(1)->rank > 1 || node.Integer("batch_axes", 0) != 0) return "the NPU gathers by a list of indices";
  return ShapeOperandsRule(node);
}

std::string ReduceRule(const NodeView& node) {
  if (node.Choice("kind", "Sum") == "Product") return "the NPU has no product along an axis";
  return ShapeOperandsRule(node);
}

std::string PadRule(const NodeView& node) {
  if (!IsAmong(node.Choice("mode", "Constant"), "Constant Reflect")) return "the NPU pads with a constant or a mirror";
  return ShapeOperandsRule(node);
}

std::string ResizeRule(const NodeView& node) {
  const Lengths from = ShapeOf(*node.input(0));
  const Lengths to = ShapeOf(node.output());
  bool offered = from.size() == 4 && node.Choice("interpolation", "Nearest") != "Cubic" &&
                 IsAmong(node.Choice("coordinates", "HalfPixel"), "HalfPixel PytorchHalfPixel AlignCorners Asymmetric");
  for (size_t axis = 0; axis < from.size(); ++axis) offered &= to[axis] % from[axis] == 0 && to[axis] <= 8 * from[axis];
  return offered ? ShapeOperandsRule(node) : "the NPU enlarges pictures by whole factors up to 8, nearest or linear";
}

std::string PrecompiledRule(const NodeView& node) {
  for (size_t index = 0; index < node.inputs(); ++index) {
    if (node.input(index) && node.input(index)->bytes == 0) return "the blob takes only the shapes that it lists";
  }
  return "";
}

std::string AnyNode(const NodeView&) { return ""; }

struct Rule {
  std::string_view op;
  std::string (*refusal)(const NodeView& node);
};

constexpr Rule kRules[] = {
    {"Attention", AttentionRule},
    {"Binary", BinaryRule},
    {"Cast", AnyNode},
    {"Concat", AnyNode},
    {"Conv", ConvRule},
    {"ConvTranspose", ConvTransposeRule},
    {"Expand", ShapeOperandsRule},
    {"Gather", GatherRule},
    {"MatMul", MatMulRule},
    {"Normalize", NormalizeRule},
    {"Pad", PadRule},
    {"Pool", PoolRule},
    {"Quantize", AnyNode},
    {"Reduce", ReduceRule},
    {"Reshape", ShapeOperandsRule},
    {"Resize", ResizeRule},
    {"Slice", ShapeOperandsRule},
    {"Softmax", SoftmaxRule},
    {"Squeeze", ShapeOperandsRule},
    {"Transpose", AnyNode},
    {"Unary", AnyNode},
    {"Unsqueeze", ShapeOperandsRule},
};

}  // namespace

std::string Refusal(const triga_driver_graph& graph, const triga_driver_node& node) {
  const NodeView view(graph, node);
  if (std::string_view(node.op) == "Precompiled") return PrecompiledRule(view);
  const Rule* rule = std::ranges::find(kRules, std::string_view(node.op), &Rule::op);
  if (rule == std::end(kRules)) return fmt::format("the NPU has no {}", node.op);
  std::string refusal = TensorRefusal(view.output());
  for (size_t index = 0; index < view.inputs() && refusal.empty(); ++index) {
    if (view.input(index)) refusal = TensorRefusal(*view.input(index));
  }
  if (refusal.empty()) refusal = FunctionRule(view);
  return refusal.empty() ? rule->refusal(view) : refusal;
}

}  // namespace triga::rknn
