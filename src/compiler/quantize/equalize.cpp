#include "compiler/quantize/equalize.h"

#include <algorithm>

#include "compiler/quantize/float_graph.h"
#include "compiler/quantize/layer.h"
#include "compiler/quantize/plan.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/reshaping.h"
#include "ir/ops/resize.h"
#include "passes/tensor_sets.h"

namespace triga::quantize {
namespace {

/// How much of the channels' unevenness moves out of the activations. A dense reader's weights take it on, while a
/// depthwise reader's scales absorb it for nothing; what is left is headroom for values that calibration did not see.
/// On held-back calibration photos, ResNet-18 does best near 0 and ResNet-50 near 0.45; at 0.2 both exceed 31 dB.
constexpr float kDenseStrength = 0.2f;
constexpr float kDepthwiseStrength = 0.75f;

/// A channel below this share of its tensor's range, or of its readers' weights, is treated as if it had that much.
constexpr float kSmallestShare = 1.0f / 256;

/// A few values say little about a channel's range, so its share counts as at least this over the root of their number.
/// It matters after global pooling, which leaves one value for each sample.
constexpr float kShareOfOneValue = 2;

/// Whether function(g * x) = g * function(x) for any positive g, at least below a ceiling such as ReLU6's.
bool Scales(const Function& function) {
  return function.identity() || function.kind == FunctionKind::kLeakyRelu ||
         (function.kind == FunctionKind::kClamp && function.alpha == 0 && function.beta > 0);
}

bool HasCeiling(const Function& function) {
  return function.kind == FunctionKind::kClamp && std::isfinite(function.beta);
}

bool HasLastAxis(const Shape& shape, const Ints& axes) {
  return std::any_of(axes.begin(), axes.end(), [&](int64_t axis) { return shape.Axis(axis) == shape.rank() - 1; });
}

Function FunctionOf(const Node& node) {
  if (const auto* unary = node.op.As<Unary>()) return unary->function;
  const auto* binary = node.op.As<Binary>();
  return binary ? binary->activation : Function{};
}

/// Whether a gain on a channel of each data operand becomes the same gain on that channel of the result.
bool PassesGains(const Graph& graph, const Node& node) {
  const Shape& output = graph[node.outputs[0]].shape;
  for (const TensorId input : DataOperands(node)) {
    if (!IsFloatActivation(graph, input) || ChannelsOf(graph[input].shape) != ChannelsOf(output)) return false;
  }
  if (node.inputs.empty() || ChannelsOf(output) == 1 || !Scales(FunctionOf(node))) return false;
  const Shape& input = graph[node.inputs[0]].shape;
  if (const auto* binary = node.op.As<Binary>()) return binary->kind == BinaryKind::kAdd;
  if (const auto* resize = node.op.As<Resize>()) {
    return !resize->axes.empty() && !HasLastAxis(input, resize->axes) && resize->fill == 0;
  }
  if (const auto* reduce = node.op.As<Reduce>()) {
    return reduce->kind != ReduceKind::kProduct && graph.IsConstant(node.input(1)) &&
           !HasLastAxis(input, ToInts(graph[node.inputs[1]].view()));
  }
  return node.op.Is<Unary>() || node.op.Is<Pool>() || IsReshaping(node.op);
}

/// Tensors whose channels must all take the same gains, and the weighted layers around them.
struct Group {
  std::vector<TensorId> tensors;
  std::vector<NodeId> writers;
  std::vector<NodeId> readers;
  bool fixed = false;  ///< Whether something else writes or reads one of them.
  bool has_ceiling = false;
};

/// For each tensor, the one that stands for its group.
std::vector<TensorId> GroupLeaders(const Graph& graph) {
  passes::TensorSets groups;
  for (const Node& node : graph.nodes) {
    if (!PassesGains(graph, node)) continue;
    for (const TensorId input : DataOperands(node)) groups.Join(input, node.outputs[0]);
  }
  std::vector<TensorId> leaders;
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) leaders.push_back(groups.Find(id));
  return leaders;
}

std::vector<Group> FindGroups(const Graph& graph) {
  const std::vector<TensorId> leaders = GroupLeaders(graph);
  std::vector<Group> groups(leaders.size());
  for (TensorId id = 0; id < std::ssize(leaders); ++id) groups[leaders[id]].tensors.push_back(id);
  const auto fix = [&](std::span<const TensorId> ids) {
    for (const TensorId id : ids) {
      if (id != kNone) groups[leaders[id]].fixed = true;
    }
  };
  fix(graph.inputs);
  fix(graph.outputs);
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const Node& node = graph.nodes[id];
    Group& written = groups[leaders[node.outputs[0]]];
    if (const auto layer = WeightedLayer::Of(graph, node)) {
      groups[leaders[node.inputs[0]]].readers.push_back(id);
      groups[leaders[node.inputs[0]]].fixed |= ChannelsOf(graph[node.inputs[0]].shape) != layer->inputs();
      written.writers.push_back(id);
      written.fixed |= !Scales(layer->activation()) || ChannelsOf(graph[node.outputs[0]].shape) != layer->outputs();
      written.has_ceiling |= HasCeiling(layer->activation());
    } else if (PassesGains(graph, node)) {
      written.has_ceiling |= HasCeiling(FunctionOf(node));
      fix(std::span(node.inputs).subspan(DataOperands(node).size()));
    } else if (!node.op.Is<ShapeOf>()) {
      fix(node.inputs);
      fix(node.outputs);
    }
  }
  std::erase_if(groups,
                [](const Group& group) { return group.fixed || group.writers.empty() || group.readers.empty(); });
  return groups;
}

/// For each channel, the largest share that it has of the range of any of the group's tensors.
std::vector<float> ActivationShares(const Group& group, const Statistics& statistics, int64_t channels) {
  std::vector<float> shares(channels, kSmallestShare);
  for (const TensorId id : group.tensors) {
    const auto found = statistics.find(id);
    if (found == statistics.end()) continue;
    const Range range = found->second.range();
    const float whole = std::max(-range.low, range.high);
    const float least = std::min(1.0f, kShareOfOneValue / std::sqrt(static_cast<float>(found->second.cells())));
    for (int64_t channel = 0; whole > 0 && channel < channels; ++channel) {
      shares[channel] = std::max({shares[channel], found->second.magnitude(channel) / whole, least});
    }
  }
  return shares;
}

/// For each channel, the largest share that a weight on it has of its filter's range. Empty without a dense reader.
std::vector<float> WeightShares(const Graph& graph, const Group& group) {
  std::vector<float> shares;
  for (const NodeId reader : group.readers) {
    const WeightedLayer layer = *WeightedLayer::Of(graph, graph.nodes[reader]);
    if (layer.depthwise()) continue;
    shares.resize(layer.inputs(), kSmallestShare);
    const std::span weights = graph[graph.nodes[reader].inputs[WeightedLayer::kWeights]].view().span<const float>();
    const std::vector<float> largest = layer.LargestByOutput(weights);
    layer.ForEachWeight([&](int64_t index, int64_t input, int64_t output) {
      if (largest[output] > 0) shares[input] = std::max(shares[input], std::fabs(weights[index]) / largest[output]);
    });
  }
  return shares;
}

/// No tensor's range grows. Under a ceiling no gain is below 1, so the ceiling still holds where calibration met it.
std::vector<float> ChooseGains(const Graph& graph, const Group& group, const Statistics& statistics) {
  const std::vector<float> activations = ActivationShares(group, statistics, ChannelsOf(graph[group.tensors[0]].shape));
  const std::vector<float> weights = WeightShares(graph, group);
  const float strength = weights.empty() ? kDepthwiseStrength : kDenseStrength;
  std::vector<float> gains;
  float widest = 0;
  for (size_t channel = 0; channel < activations.size(); ++channel) {
    gains.push_back(std::pow(weights.empty() ? 1 : weights[channel], 1 - strength) /
                    std::pow(activations[channel], strength));
    widest = std::max(widest, gains.back() * activations[channel]);
  }
  for (float& gain : gains) gain = std::max(gain / widest, group.has_ceiling ? 1.0f : 0.0f);
  return gains;
}

/// Multiplies a layer's outputs by `gains`, or divides its inputs by them.
void Rescale(Graph& graph, Node& node, const std::vector<float>& gains, bool outputs) {
  const TensorId weights_id = node.inputs[WeightedLayer::kWeights];
  std::vector<float> weights = ToFloats(graph[weights_id].view());
  WeightedLayer::Of(graph, node)->ForEachWeight([&](int64_t index, int64_t input, int64_t output) {
    weights[index] *= outputs ? gains[output] : 1 / gains[input];
  });
  node.inputs[WeightedLayer::kWeights] = AddConstant(graph, graph[weights_id], weights);
  const TensorId bias_id = node.input(WeightedLayer::kBias);
  if (!outputs || bias_id == kNone) return;
  std::vector<float> bias = ToFloats(graph[bias_id].view());
  for (size_t channel = 0; channel < bias.size(); ++channel) bias[channel] *= gains[channel];
  node.inputs[WeightedLayer::kBias] = AddConstant(graph, graph[bias_id], bias);
}

}  // namespace

Gains Equalize(Graph& graph, Statistics& statistics) {
  Gains all_gains;
  for (const Group& group : FindGroups(graph)) {
    const std::vector<float> gains = ChooseGains(graph, group, statistics);
    for (const NodeId writer : group.writers) Rescale(graph, graph.nodes[writer], gains, true);
    for (const NodeId reader : group.readers) Rescale(graph, graph.nodes[reader], gains, false);
    for (const TensorId id : group.tensors) {
      all_gains[id] = gains;
      if (const auto found = statistics.find(id); found != statistics.end()) found->second.Scale(gains);
    }
  }
  return all_gains;
}

}  // namespace triga::quantize
