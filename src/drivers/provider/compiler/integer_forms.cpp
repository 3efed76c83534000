#include "drivers/provider/compiler/integer_forms.h"

#include <utility>

#include "ir/builder.h"
#include "ir/elements.h"
#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"
#include "ir/ops/reshaping.h"

namespace triga::provider {
namespace {

/// Removes a Clamp that the node ends with and returns it; otherwise returns the identity.
template <class... Operators>
Function TakeClamp(Op& op) {
  Function clamp;
  const auto take = [&]<class T>(const T* with) {
    if (with == nullptr || with->activation.kind != FunctionKind::kClamp) return false;
    T without = *with;
    clamp = std::exchange(without.activation, {});
    op = without;
    return true;
  };
  (take(op.As<Operators>()) || ...);
  return clamp;
}

/// Whether saturating to the tensor's encoding already does what the clamp does.
bool Implies(const Tensor& tensor, const Function& clamp) {
  const auto [lowest, highest] = RangeOf(tensor.dtype);
  const auto stored = [&](double real) {
    return real / tensor.quantization->scales[0] + tensor.quantization->zero_points[0];
  };
  return stored(clamp.alpha) < lowest + 0.5 && stored(clamp.beta) > highest - 0.5;
}

TensorId AddTwin(Graph& graph, TensorId id) { return graph.AddTensor(graph[id]); }

/// x * Sigmoid(x), with the gate in the encoding that vendors prescribe for it.
void AppendSilu(Builder& builder, const Node& node) {
  const TensorId gate = AddTwin(builder.graph(), node.outputs[0]);
  const auto [lowest, highest] = RangeOf(builder[gate].dtype);
  builder.graph()[gate].quantization = std::make_shared<const Quantization>(
      Quantization{{1 / static_cast<float>(highest - lowest + 1)}, {static_cast<int32_t>(lowest)}});
  builder.Append({Unary{{FunctionKind::kSigmoid}}, node.inputs, {gate}});
  builder.Append({Binary{BinaryKind::kMul}, {node.inputs[0], gate}, node.outputs});
}

/// Only ONNX's product of two matrices has a bias.
void AppendFlatProduct(Builder& builder, Node node) {
  const TensorId result = node.outputs[0];
  const Shape shape = builder[result].shape;
  const TensorId rows = builder.Vector({-1, builder[node.inputs[0]].shape.back()});
  node.inputs[0] = builder.Add(Reshape{}, {node.inputs[0], rows});
  const TensorId flat = node.outputs[0] = AddTwin(builder.graph(), result);
  builder.Append(std::move(node));
  builder.Append({Reshape{}, {flat, builder.Vector(Ints(shape.begin(), shape.end()))}, {result}});
}

void AppendWithoutClamp(Builder& builder, Node node) {
  const Unary* unary = node.op.As<Unary>();
  if (unary && unary->function.kind == FunctionKind::kSilu) return AppendSilu(builder, node);
  const MatMul* product = node.op.As<MatMul>();
  if (product && !product->transpose_a && node.input(2) != kNone && builder[node.inputs[0]].shape.rank() != 2 &&
      builder[node.inputs[1]].shape.rank() == 2) {
    return AppendFlatProduct(builder, std::move(node));
  }
  builder.graph().nodes.push_back(std::move(node));
}

void AppendQuantized(Builder& builder, Node node) {
  const TensorId result = node.outputs[0];
  const Function clamp = TakeClamp<Conv, ConvTranspose, MatMul, Binary>(node.op);
  if (clamp.identity() || Implies(builder[result], clamp)) return AppendWithoutClamp(builder, std::move(node));
  // Clamping and rounding commute, so nothing is lost.
  const TensorId unclamped = node.outputs[0] = AddTwin(builder.graph(), result);
  AppendWithoutClamp(builder, std::move(node));
  builder.Append({Unary{clamp}, {unclamped}, {result}});
}

}  // namespace

void SpellForIntegerHardware(Graph& graph) {
  Builder builder(graph);
  for (Node& node : std::exchange(graph.nodes, {})) {
    const Quantization* encoding = graph[node.outputs[0]].quantization.get();
    if (encoding != nullptr && !encoding->per_axis()) {
      AppendQuantized(builder, std::move(node));
    } else {
      graph.nodes.push_back(std::move(node));
    }
  }
}

}  // namespace triga::provider
