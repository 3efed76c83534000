#include "compiler/quantize/layer.h"

#include <cmath>

#include "compiler/quantize/float_graph.h"
#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"

namespace triga::quantize {

WeightedLayer::WeightedLayer(const Shape& weights, int64_t groups, bool rows_are_outputs, const Function& activation)
    : rows_(weights[0]),
      columns_(weights[1]),
      taps_(weights.Product(2, weights.rank())),
      groups_(groups),
      rows_are_outputs_(rows_are_outputs),
      activation_(activation) {}

std::optional<WeightedLayer> WeightedLayer::Of(const Graph& graph, const Node& node) {
  const auto is_float_constant = [&](TensorId id) {
    return graph.IsConstant(id) && graph[id].dtype == DType::kFloat32;
  };
  const TensorId bias = node.input(kBias);
  if (!is_float_constant(node.input(kWeights)) || (bias != kNone && !is_float_constant(bias))) return std::nullopt;
  if (!IsFloatActivation(graph, node.input(kInput)) || !IsFloatActivation(graph, node.outputs[0])) return std::nullopt;
  const Shape& shape = graph[node.inputs[kWeights]].shape;
  if (shape.elements() == 0) return std::nullopt;
  if (const auto* conv = node.op.As<Conv>()) return WeightedLayer(shape, conv->groups, true, conv->activation);
  if (const auto* conv = node.op.As<ConvTranspose>())
    return WeightedLayer(shape, conv->groups, false, conv->activation);
  const auto* product = node.op.As<MatMul>();
  if (product == nullptr || product->transpose_a || shape.rank() != 2) return std::nullopt;
  return WeightedLayer(shape, 1, product->transpose_b, product->activation);
}

std::vector<float> WeightedLayer::LargestByOutput(std::span<const float> weights) const {
  std::vector<float> largest(outputs());
  ForEachWeight([&](int64_t index, int64_t, int64_t output) {
    largest[output] = std::max(largest[output], std::fabs(weights[index]));
  });
  return largest;
}

}  // namespace triga::quantize
