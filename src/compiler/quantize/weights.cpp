#include "compiler/quantize/weights.h"

#include <algorithm>

#include "base/error.h"
#include "compiler/quantize/float_graph.h"
#include "compiler/quantize/layer.h"
#include "ir/ops/convolution.h"

namespace triga::quantize {
namespace {

/// Leaving out -128 makes the range symmetric, and lets kernels negate a weight.
constexpr float kLargestCode = 127;

/// An int32 bias is kept to this many steps, which leaves the rest of the sum its room.
constexpr float kLargestBiasCode = 1 << 24;

/// For a filter of zeros.
constexpr float kSmallestScale = 1e-20f;

/// `bias_step` is the scale of the layer's input if the bias will be an integer, and otherwise 0.
Quantization ChooseScales(const WeightedLayer& layer, std::span<const float> weights, std::span<const float> bias,
                          float bias_step) {
  std::vector<float> scales = layer.LargestByOutput(weights);
  for (size_t output = 0; output < scales.size(); ++output) {
    const float for_bias = bias_step > 0 ? std::fabs(bias[output]) / bias_step / kLargestBiasCode : 0;
    scales[output] = std::max({scales[output] / kLargestCode, for_bias, kSmallestScale});
  }
  if (layer.output_axis() == kNone) scales = {*std::max_element(scales.begin(), scales.end())};
  return {scales, std::vector<int32_t>(scales.size()), scales.size() > 1 ? layer.output_axis() : 0};
}

Quantization GivenScales(const WeightedLayer& layer, const std::vector<Encoding>& given, const std::string& name) {
  const bool per_channel = given.size() > 1;
  if (per_channel && (layer.output_axis() == kNone || std::ssize(given) != layer.outputs())) {
    InvalidArgument("the weights \"{}\" have {} output channels, but {} encodings", name, layer.outputs(),
                    given.size());
  }
  Quantization quantization{.axis = per_channel ? layer.output_axis() : 0};
  for (const Encoding& encoding : given) {
    if (encoding.bits != 8) Unsupported("the weights \"{}\" must have 8 bits or be float, not {}", name, encoding.bits);
    quantization.scales.push_back(encoding.scale);
    quantization.zero_points.push_back(static_cast<int32_t>(Encoding::Symmetric(1, 8).offset - encoding.offset));
  }
  return quantization;
}

/// Rounds the taps of one kernel to multiples of `step` so that their errors nearly cancel, by sending those closest to
/// halfway the other way. Neighbouring cells of a picture are alike, so the error of the sum is the one that matters.
void RoundKernel(std::span<float> taps, float step, std::vector<float>& errors) {
  errors.clear();
  float total = 0;
  for (float& tap : taps) {
    const float code = std::rint(tap / step);
    total += errors.emplace_back(code - tap / step);
    tap = code * step;
  }
  while (std::fabs(total) > 0.5f) {
    const auto worst =
        total > 0 ? std::max_element(errors.begin(), errors.end()) : std::min_element(errors.begin(), errors.end());
    const float change = total > 0 ? -1 : 1;
    float& tap = taps[worst - errors.begin()];
    tap = std::clamp(tap + change * step, -kLargestCode * step, kLargestCode * step);
    *worst += change;
    total += change;
  }
}

/// The weights of a convolution, each already a multiple of its filter's scale.
std::vector<float> RoundedByKernel(std::vector<float> weights, const Shape& shape, const std::vector<float>& scales) {
  const int64_t taps = shape.Product(2, shape.rank());
  std::vector<float> errors;
  for (int64_t kernel = 0; taps > 1 && kernel < shape[0] * shape[1]; ++kernel) {
    RoundKernel(std::span(weights).subspan(kernel * taps, taps), scales[kernel / shape[1]], errors);
  }
  return weights;
}

/// Takes out of `bias` what rounding the weights adds to each output on average.
void CorrectBias(const WeightedLayer& layer, std::span<const float> exact, std::span<const float> rounded,
                 const ChannelStatistics& input, std::vector<float>& bias) {
  if (input.channels() != layer.inputs()) return;
  std::vector<double> means;
  for (int64_t channel = 0; channel < input.channels(); ++channel) means.push_back(input.mean(channel));
  std::vector<double> shifts(bias.size());
  layer.ForEachWeight([&](int64_t index, int64_t channel, int64_t output) {
    shifts[output] += (rounded[index] - exact[index]) * means[channel];
  });
  for (size_t output = 0; output < bias.size(); ++output) bias[output] -= static_cast<float>(shifts[output]);
}

/// The bias in steps of the products, as integer hardware adds it. Null if given scales leave it no room.
std::shared_ptr<const Quantization> BiasQuantization(Quantization weights, float step, std::span<const float> bias) {
  for (float& scale : weights.scales) scale *= step;
  for (size_t output = 0; output < bias.size(); ++output) {
    const float scale = weights.scales[output % weights.scales.size()];
    if (!std::isnormal(scale) || std::fabs(bias[output]) > 2 * kLargestBiasCode * scale) return nullptr;
  }
  return std::make_shared<const Quantization>(weights.scales, std::vector<int32_t>(weights.scales.size()), 0);
}

}  // namespace

void QuantizeWeights(Graph& graph, Node& node, const Calibration& calibration, const std::optional<Encoding>& input) {
  const Graph& source = calibration.graph();
  const WeightedLayer layer = *WeightedLayer::Of(source, node);
  const std::vector<Encoding>* given = calibration.GivenFor(node.inputs[WeightedLayer::kWeights]);
  if (given && given->empty()) return;

  Tensor weights = source[node.inputs[WeightedLayer::kWeights]];
  const std::vector<float> exact = ToFloats(weights.view());
  if (!std::all_of(exact.begin(), exact.end(), [](float weight) { return std::isfinite(weight); })) {
    InvalidModel("{}: its weights are not all finite, so they cannot be quantized", node);
  }
  const TensorId bias_id = node.input(WeightedLayer::kBias);
  std::vector<float> bias = bias_id == kNone ? std::vector<float>(layer.outputs()) : ToFloats(source[bias_id].view());
  const float bias_step = input && input->bits == 8 ? input->scale : 0;
  weights.dtype = DType::kInt8;
  weights.quantization = std::make_shared<const Quantization>(given ? GivenScales(layer, *given, weights.name)
                                                                    : ChooseScales(layer, exact, bias, bias_step));
  const bool by_kernel = node.op.Is<Conv>() && !given;
  const TensorId rounded = node.inputs[WeightedLayer::kWeights] = AddConstant(
      graph, weights, by_kernel ? RoundedByKernel(exact, weights.shape, weights.quantization->scales) : exact);

  // Each output of a transposed convolution sees only some of the weights, so no one shift is right for it.
  const ChannelStatistics* statistics = calibration.StatisticsOf(node.inputs[WeightedLayer::kInput]);
  if (calibration.options().correct_bias && statistics && !node.op.Is<ConvTranspose>()) {
    CorrectBias(layer, exact, ToFloats(graph[rounded].view()), *statistics, bias);
  } else if (bias_id == kNone) {
    return;
  }
  const auto quantization = BiasQuantization(*weights.quantization, bias_step, bias);
  const Tensor stored{.dtype = quantization ? DType::kInt32 : DType::kFloat32,
                      .shape = {layer.outputs()},
                      .quantization = quantization};
  node.inputs.resize(WeightedLayer::kBias + 1);
  node.inputs[WeightedLayer::kBias] = AddConstant(graph, stored, bias);
}

}  // namespace triga::quantize
