#include "drivers/provider/compiler/forms.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ir/builder.h"
#include "ir/elements.h"
#include "ir/ops/conversion.h"
#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/reshaping.h"

namespace triga::provider {
namespace {

/// Removes the activation that the node ends with, and returns it.
Function TakeActivation(Op& op) {
  Function activation;
  const auto take = [&]<class T>(const T* with) {
    if (with == nullptr) return;
    T without = *with;
    activation = std::exchange(without.activation, {});
    op = without;
  };
  take(op.As<Conv>());
  take(op.As<ConvTranspose>());
  take(op.As<MatMul>());
  take(op.As<Binary>());
  return activation;
}

/// The integer that the tensor would store for a real number.
double CodeOf(const Tensor& tensor, double real) {
  const auto [lowest, highest] = RangeOf(tensor.dtype);
  const double code = std::round(real / tensor.quantization->scales[0]) + tensor.quantization->zero_points[0];
  return std::clamp<double>(code, lowest, highest);
}

/// Whether saturating to the tensor's encoding already does what the clamp does.
bool Implies(const Tensor& tensor, const Function& clamp) {
  const auto [lowest, highest] = RangeOf(tensor.dtype);
  return CodeOf(tensor, clamp.alpha) == lowest && CodeOf(tensor, clamp.beta) == highest;
}

/// An encoding for the argument of `function`, which no calibration has seen. It spans just the arguments that matter:
/// beyond them, what `result` stores no longer changes.
Quantization EncodingBefore(const Function& function, const Tensor& result) {
  const auto reach = [&](double far) {
    constexpr double kShrink = 0.98;
    const double settled = CodeOf(result, function(far));
    while (std::abs(far) > 1e-6 && CodeOf(result, function(far * kShrink)) == settled) far *= kShrink;
    return far;
  };
  const auto [lowest, highest] = RangeOf(result.dtype);
  const double low = reach(-1e6);
  const double scale = (reach(1e6) - low) / static_cast<double>(highest - lowest);
  return {{static_cast<float>(scale)}, {static_cast<int32_t>(lowest - std::lround(low / scale))}};
}

/// A tensor of the same type and shape, in another encoding.
TensorId AddTwin(Graph& graph, TensorId id, Quantization encoding) {
  Tensor twin = graph[id];
  twin.quantization = std::make_shared<const Quantization>(std::move(encoding));
  return graph.AddTensor(std::move(twin));
}

/// The encoding that vendors prescribe for values from 0 to 1. Some write it whatever the tensor's own is.
Quantization UnitEncoding(DType dtype) {
  const auto [lowest, highest] = RangeOf(dtype);
  return {{1 / static_cast<float>(highest - lowest + 1)}, {static_cast<int32_t>(lowest)}};
}

void AppendSilu(Builder& builder, const Node& node) {
  const TensorId gate = AddTwin(builder.graph(), node.outputs[0], UnitEncoding(builder[node.outputs[0]].dtype));
  builder.Append({Unary{{FunctionKind::kSigmoid}}, node.inputs, {gate}});
  builder.Append({Binary{BinaryKind::kMul}, {node.inputs[0], gate}, node.outputs});
}

/// The encoding in which vendors write the node's result whatever its tensor says, or else that of the tensor.
Quantization PrescribedEncoding(const Node& node, const Tensor& result) {
  if (const Softmax* softmax = node.op.As<Softmax>(); softmax && !softmax->log) return UnitEncoding(result.dtype);
  const Unary* unary = node.op.As<Unary>();
  const FunctionKind kind = unary && result.dtype == DType::kUint16 ? unary->function.kind : FunctionKind::kIdentity;
  if (kind == FunctionKind::kSigmoid || kind == FunctionKind::kHardSigmoid) return UnitEncoding(result.dtype);
  return kind == FunctionKind::kTanh ? Quantization{{1.0f / 32768}, {32768}} : *result.quantization;
}

void AppendAndConvert(Builder& builder, const Node& node, const Quantization& encoding) {
  const TensorId written = AddTwin(builder.graph(), node.outputs[0], encoding);
  builder.Append({node.op, node.inputs, {written}});
  builder.Append({Quantize{}, {written}, node.outputs});
}

/// Only ONNX's product of two matrices has a bias.
void AppendFlatProduct(Builder& builder, Node node) {
  const TensorId result = node.outputs[0];
  const Shape shape = builder[result].shape;
  const TensorId rows = builder.Vector({-1, builder[node.inputs[0]].shape.back()});
  node.inputs[0] = builder.Add(Reshape{}, {node.inputs[0], rows});
  const TensorId flat = node.outputs[0] = AddTwin(builder.graph(), result, *builder[result].quantization);
  builder.Append(std::move(node));
  builder.Append({Reshape{}, {flat, builder.Vector(Ints(shape.begin(), shape.end()))}, {result}});
}

/// For a node that ends with no activation.
void AppendPlain(Builder& builder, Node node) {
  const Unary* unary = node.op.As<Unary>();
  if (unary && unary->function.kind == FunctionKind::kSilu) return AppendSilu(builder, node);
  if (unary && unary->function.kind == FunctionKind::kClamp) {
    // The HTP drops a whole clamp whose ceiling lies beyond the encoding, even if its floor does not.
    const Tensor& result = builder[node.outputs[0]];
    const bool saturates = CodeOf(result, unary->function.beta) == RangeOf(result.dtype).highest;
    if (saturates) node.op = Unary{Function::Clamp(unary->function.alpha, INFINITY)};
  }
  const Quantization prescribed = PrescribedEncoding(node, builder[node.outputs[0]]);
  if (prescribed != *builder[node.outputs[0]].quantization) return AppendAndConvert(builder, node, prescribed);
  const MatMul* product = node.op.As<MatMul>();
  if (product && !product->transpose_a && node.input(2) != kNone && builder[node.inputs[0]].shape.rank() != 2 &&
      builder[node.inputs[1]].shape.rank() == 2) {
    return AppendFlatProduct(builder, std::move(node));
  }
  builder.graph().nodes.push_back(std::move(node));
}

void AppendQuantized(Builder& builder, Node node) {
  const TensorId id = node.outputs[0];
  const Tensor result = builder[id];
  const Function activation = TakeActivation(node.op);
  const bool clamps = activation.kind == FunctionKind::kClamp;
  if (activation.identity() || (clamps && Implies(result, activation))) return AppendPlain(builder, std::move(node));
  // Clamping and rounding commute, so a clamp needs no other encoding.
  const TensorId argument = node.outputs[0] =
      AddTwin(builder.graph(), id, clamps ? *result.quantization : EncodingBefore(activation, result));
  AppendPlain(builder, std::move(node));
  AppendPlain(builder, {Unary{activation}, {argument}, {id}});
}

/// In fp16, a vendor that scales large scores before it subtracts their maximum loses most of their differences.
TensorId LessTheirMaximum(Builder& builder, TensorId scores, int64_t axis) {
  const TensorId maximum = builder.Add(Reduce{ReduceKind::kMax}, {scores, builder.Vector({axis})});
  return builder.Add(Binary{BinaryKind::kSub}, {scores, maximum});
}

/// A vendor takes a float node's weights only as floats. Triga's quantizer leaves a model's last layer so.
void AppendReal(Builder& builder, Node node) {
  Graph& graph = builder.graph();
  if (const Softmax* softmax = node.op.As<Softmax>(); softmax && IsFloat(graph[node.inputs[0]].dtype)) {
    node.inputs[0] = LessTheirMaximum(builder, node.inputs[0], softmax->axis);
  }
  if (node.op.traits().reads == Reads::kValues && graph[node.outputs[0]].dtype == DType::kFloat32) {
    for (TensorId& id : node.inputs) {
      if (!graph.IsConstant(id) || (!graph[id].quantization && graph[id].dtype != DType::kFloat16)) continue;
      const Shape shape = graph[id].shape;
      id = graph.AddTensor({.shape = shape, .data = Blob(Array::Of(shape, ToFloats(graph[id].view())).Release())});
    }
  }
  graph.nodes.push_back(std::move(node));
}

/// Gives some outputs one axis, which leaves their bytes as they are. Vendors pass over a conversion that stands alone,
/// and ONNX Runtime takes the conversions away from a Transpose that nothing follows.
void FlattenFragileOutputs(Builder& builder) {
  Graph& graph = builder.graph();
  const Uses uses(graph);
  const bool alone = graph.nodes.size() == 1;
  for (TensorId& id : graph.outputs) {
    const Op op = graph.nodes[uses.producer(id)].op;
    const bool may_end_transposed = graph[id].shape.rank() > 2 && !op.Is<Conv>() && !op.Is<Pool>();
    if ((graph[id].quantization && (op.Is<Transpose>() || may_end_transposed)) ||
        (alone && (op.Is<Quantize>() || op.Is<Cast>()))) {
      id = builder.Add(Reshape{}, {id, builder.Vector({-1})});
    }
  }
}

}  // namespace

bool ClampsWithinItsEncoding(const Graph& graph, Node node) {
  const Function activation = TakeActivation(node.op);
  const Tensor& result = graph[node.outputs[0]];
  return activation.kind == FunctionKind::kClamp && result.quantization && !Implies(result, activation);
}

void RewriteForVendors(Graph& graph) {
  Builder builder(graph);
  for (Node& node : std::exchange(graph.nodes, {})) {
    const Quantization* encoding = graph[node.outputs[0]].quantization.get();
    if (encoding != nullptr && !encoding->per_axis()) {
      AppendQuantized(builder, std::move(node));
    } else {
      AppendReal(builder, std::move(node));
    }
  }
  FlattenFragileOutputs(builder);
}

}  // namespace triga::provider
