#include "compiler/quantize/widen.h"

#include <algorithm>

#include "base/error.h"
#include "compiler/quantize/layer.h"

namespace triga::quantize {
namespace {

/// The power of a layer's noise, as a share of its signal's, from which its input is widened: 20 dB.
constexpr double kMostNoise = 0.01;

/// Narrowing a layer again costs up to two trials, so only this many are tried one by one.
constexpr size_t kMostNarrowed = 24;

/// The noise that rounding its input to `step` puts into a layer's sums, over the power of their signal.
double NoiseShare(const WeightedLayer& layer, std::span<const float> weights, const ChannelStatistics& input,
                  double step) {
  if (input.channels() != layer.inputs()) return 0;
  std::vector<double> importance(layer.inputs());
  layer.ForEachWeight(
      [&](int64_t index, int64_t channel, int64_t) { importance[channel] += double{weights[index]} * weights[index]; });
  double noise = 0;
  double signal = 0;
  for (int64_t channel = 0; channel < layer.inputs(); ++channel) {
    noise += importance[channel] * std::min(step * step / 12, input.mean_square(channel));
    signal += importance[channel] * input.mean_square(channel);
  }
  return signal == 0 ? 0 : noise / signal;
}

/// The layers, the one that does most harm by itself first.
std::vector<NodeId> RankByHarm(const Options& options, Judge& judge, const Precisions& precisions) {
  Precisions alone = precisions;
  for (auto& [layer, precision] : alone) precision = Precision::kFloat32;
  std::vector<std::pair<double, NodeId>> harms;
  for (const auto& [layer, precision] : precisions) {
    ShowProgress(options, "ranking layers", harms.size(), precisions.size());
    alone[layer] = precision;
    harms.emplace_back(-judge.RoughErrorOf(alone), layer);
    alone[layer] = Precision::kFloat32;
  }
  std::sort(harms.begin(), harms.end());
  std::vector<NodeId> ranking;
  for (const auto& harm : harms) ranking.push_back(harm.second);
  return ranking;
}

Precisions With(Precisions precisions, std::span<const NodeId> layers, Precision precision) {
  for (const NodeId layer : layers) precisions[layer] = precision;
  return precisions;
}

}  // namespace

void WidenMixedRanges(const Calibration& calibration, Precisions& precisions) {
  const Graph& graph = calibration.graph();
  const Plan& plan = calibration.plan();
  for (const NodeId id : plan.layers()) {
    const Node& node = graph.nodes[id];
    const auto layer = WeightedLayer::Of(graph, node);
    if (!layer) continue;
    const TensorId input = node.inputs[WeightedLayer::kInput];
    const ChannelStatistics* statistics = calibration.StatisticsOf(input);
    if (statistics == nullptr || calibration.GivenFor(plan.OwnerOf(input))) continue;
    const std::span weights = graph[node.inputs[WeightedLayer::kWeights]].view().span<const float>();
    if (NoiseShare(*layer, weights, *statistics, calibration.EncodingOf(input, Precision::kInt8)->scale) > kMostNoise) {
      precisions.at(plan.IsStored(input) ? plan.LayerOf(input) : id) = Precision::kInt16;
    }
  }
}

void WidenToBound(const Options& options, Judge& judge, Precisions& precisions) {
  const auto meets = [&](const Precisions& trial) { return judge.ErrorOf(trial) <= *options.max_error; };
  if (meets(precisions)) return;
  const std::vector<NodeId> ranking = RankByHarm(options, judge, precisions);
  const auto worst_in_float = [&](size_t count) {
    return With(precisions, std::span(ranking).first(count), Precision::kFloat32);
  };
  if (const double least = judge.ErrorOf(worst_in_float(ranking.size())); !(least <= *options.max_error)) {
    InvalidArgument("the error cannot be {} or less: with every layer in float it is {:.3g}", *options.max_error,
                    least);
  }

  size_t too_few = 0;
  size_t enough = ranking.size();
  while (enough - too_few > 1) {
    ShowProgress(options, "choosing layers", ranking.size() - (enough - too_few), ranking.size());
    const size_t middle = (too_few + enough) / 2;
    (meets(worst_in_float(middle)) ? enough : too_few) = middle;
  }

  Precisions best = worst_in_float(enough);
  const size_t tried = std::min(enough, kMostNarrowed);
  for (size_t done = 0; done < tried; ++done) {
    ShowProgress(options, "narrowing layers", done, tried);
    const NodeId layer = ranking[enough - 1 - done];
    for (const Precision precision : {Precision::kInt8, Precision::kInt16}) {
      if (precision < precisions.at(layer) || !meets(With(best, {&layer, 1}, precision))) continue;
      best[layer] = precision;
      break;
    }
  }
  precisions = best;
}

}  // namespace triga::quantize
