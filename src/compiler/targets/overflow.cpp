#include "compiler/targets/overflow.h"

#include <algorithm>
#include <cmath>

#include "compiler/quantize/probe.h"
#include "compiler/quantize/sample_set.h"
#include "ir/ops/attention.h"
#include "runtime/taps.h"

namespace triga {
namespace {

constexpr float kLargestFp16 = 65504;
constexpr size_t kAttentionMask = 3;

float LargestFinite(const TensorView& tensor) {
  float largest = 0;
  if (tensor.dtype != DType::kFloat32) return largest;
  for (const float value : tensor.span<const float>()) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

/// For each tensor, the largest magnitude that it is known to take.
std::vector<float> MeasureMagnitudes(const Model& model, const quantize::Options& options, const quantize::Host& host) {
  const Graph& graph = model.graph;
  std::vector<float> largest(graph.tensors.size());
  for (size_t id = 0; id < largest.size(); ++id) {
    if (graph.tensors[id].constant()) largest[id] = LargestFinite(graph.tensors[id].view());
  }
  if (options.calibration.empty()) return largest;
  std::vector<TensorId> taps = LayerResults(graph);
  std::erase_if(taps, [&](TensorId id) { return graph[id].dtype != DType::kFloat32; });
  quantize::Probe probe(model, graph, taps, host);
  const auto note = [&](std::span<const TensorId> ids, std::span<const TensorView> values) {
    for (size_t index = 0; index < values.size(); ++index) {
      largest[ids[index]] = std::max(largest[ids[index]], LargestFinite(values[index]));
    }
  };
  quantize::SampleSet(options.calibration, model, options).ForEach("checking for overflow", [&](auto inputs) {
    note(graph.inputs, inputs);
    note(taps, probe.Run(inputs).taps);
  });
  return largest;
}

}  // namespace

std::vector<Rejection> FindFp16Overflows(const Model& model, const quantize::Options& options,
                                         const quantize::Host& host) {
  const std::vector<float> magnitudes = MeasureMagnitudes(model, options, host);
  std::vector<Rejection> rejections;
  for (const Node& node : model.graph.nodes) {
    std::vector<TensorId> tensors = node.inputs;
    if (node.op.Is<Attention>()) tensors.resize(kAttentionMask);
    tensors.insert(tensors.end(), node.outputs.begin(), node.outputs.end());
    float largest = 0;
    for (const TensorId id : tensors) largest = std::max(largest, id == kNone ? 0 : magnitudes[id]);
    if (largest > kLargestFp16) {
      rejections.push_back({node.origins, fmt::format("its values reach {:.3g}, which overflows fp16", largest)});
    }
  }
  return rejections;
}

}  // namespace triga
