#include "drivers/cpu/layers/requantization.h"

#include "drivers/cpu/layers/product.h"
#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"

namespace triga::cpu {

Function ActivationOf(const Node& node) {
  if (const Conv* conv = node.op.As<Conv>()) return conv->activation;
  if (const ConvTranspose* conv = node.op.As<ConvTranspose>()) return conv->activation;
  if (const MatMul* matmul = node.op.As<MatMul>()) return matmul->activation;
  return {};
}

std::vector<int32_t> WeightZeroPoints(const Graph& graph, const Node& node, Interval channels) {
  const auto& quantization = graph[node.inputs[1]].quantization;
  const TensorView operand = !quantization && node.input(3) != kNone ? graph[node.inputs[3]].view() : TensorView{};
  // One for all, one for each channel, or, for the groups of a ConvTranspose, one for each channel of a group.
  const auto zero_point = [&](int64_t channel) -> int32_t {
    if (quantization) return quantization->zero_points[channel % quantization->zero_points.size()];
    if (!operand) return 0;
    const int64_t index = channel % operand.shape.elements();
    return operand.dtype == DType::kInt8 ? operand.as<int8_t>()[index] : operand.as<uint8_t>()[index];
  };
  std::vector<int32_t> zero_points;
  for (int64_t channel = channels.begin; channel < channels.end; ++channel) zero_points.push_back(zero_point(channel));
  return zero_points;
}

Requantization::Requantization(Lowering& lowering, const Node& node, Interval channels, int64_t padded)
    : kernels_(lowering.kernels),
      output_(EncodingOf(lowering[node.outputs[0]])),
      activation_(ActivationOf(node)),
      through_floats_(!IsBoundsOnly(activation_)) {
  const Quantization* weights = lowering[node.inputs[1]].quantization.get();
  const float input_scale = EncodingOf(lowering[node.inputs[0]]).scale;
  const float output_scale = encoding().scale;
  scales_ = lowering.weights.Keep<float>(padded, [&](float* out) {
    std::fill_n(out, padded, 0.0f);
    for (int64_t index = 0; weights && index < channels.size(); ++index) {
      out[index] = input_scale * weights->scales[(channels.begin + index) % weights->scales.size()] / output_scale;
    }
  });
  offsets_ = lowering.weights.Keep<float>(padded, [&](float* out) {
    CopyBias(weights ? BiasOf(lowering.graph, node) : nullptr, channels.begin, channels.size(), padded, out);
    std::transform(out, out + padded, out, [&](float bias) { return bias / output_scale; });
  });
}

void Requantization::Finish(Rows<float> values, Rows<void> out, Extent extent) const {
  const Rows<const float> in{values.data, values.step};
  if (!through_floats_) return kernels_.quantize(in, out, extent, {output_.dtype, 1, output_.zero_point}, false);
  if (output_.dtype == DType::kFloat32) {
    return ApplyFunction(kernels_, activation_, in, {static_cast<float*>(out.data), out.step}, extent);
  }
  ApplyFunction(kernels_, activation_, in, values, extent);
  kernels_.quantize(in, out, extent, output_, false);
}

}  // namespace triga::cpu
