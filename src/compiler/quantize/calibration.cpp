#include "compiler/quantize/calibration.h"

#include "base/error.h"
#include "compiler/quantize/equalize.h"
#include "compiler/quantize/float_graph.h"
#include "compiler/quantize/json.h"
#include "ir/ops/movement.h"
#include "ir/ops/reshaping.h"

namespace triga::quantize {
namespace {

/// Only keeps a tensor that is always 0 from having a scale of 0.
constexpr float kNarrowestRange = 1e-12f;

/// With 16 bits the steps are fine anyway, so the range leaves room for values that calibration did not see.
constexpr float kWideHeadroom = 2;

std::string TensorLabel(const Graph& graph, const Uses& uses, TensorId id) {
  if (!graph[id].name.empty() || uses.producer(id) == kNone) return fmt::format("\"{}\"", graph[id].name);
  return fmt::format("the output of {}", graph.nodes[uses.producer(id)]);
}

/// Gives a tensor that only a change of layout made the name of its source, by which encodings refer to it.
Graph NamedAcrossLayouts(Graph graph) {
  for (const Node& node : graph.nodes) {
    std::string& name = graph[node.outputs[0]].name;
    if (name.empty() && (node.op.Is<Transpose>() || IsReshaping(node.op))) name = graph[node.inputs[0]].name;
  }
  return graph;
}

}  // namespace

Calibration::Calibration(const Model& model, const Options& options, const SampleSet& samples, const Host& host)
    : options_(options),
      given_(options.encodings_source.empty() ? Encodings() : ReadEncodings(options.encodings_source)),
      graph_(NamedAcrossLayouts(model.graph)),
      plan_(graph_, given_) {
  if (samples.size() == 0) return;
  Probe probe(model, graph_, plan_.encoded(), host);
  ObserveChannels(probe, samples);
  // Files of encodings describe the user's own tensors, so those must not be rescaled.
  if (options.equalize && given_.empty() && options.encodings_destination.empty())
    gains_ = Equalize(graph_, statistics_);
  if (options.ranges != RangeMethod::kMinMax) ObserveHistograms(probe, samples);
}

void Calibration::ObserveChannels(Probe& probe, const SampleSet& samples) {
  const std::vector<TensorId>& tensors = plan_.encoded();
  for (const TensorId id : tensors) statistics_.emplace(id, ChannelsOf(graph_[id].shape));
  samples.ForEach("calibrating", [&](std::span<const TensorView> inputs) {
    const std::span taps = probe.Run(inputs).taps;
    for (size_t index = 0; index < tensors.size(); ++index) {
      if (statistics_.at(tensors[index]).Add(taps[index].span<const float>())) continue;
      InvalidArgument("it makes {} infinite or NaN in the float model",
                      TensorLabel(graph_, plan_.uses(), tensors[index]));
    }
  });
}

void Calibration::ObserveHistograms(Probe& probe, const SampleSet& samples) {
  const std::vector<TensorId>& tensors = plan_.encoded();
  for (const TensorId id : tensors) {
    if (plan_.OwnerOf(id) == id) histograms_.emplace(id, statistics_.at(id).range());
  }
  samples.ForEach("choosing ranges", [&](std::span<const TensorView> inputs) {
    const std::span taps = probe.Run(inputs).taps;
    for (size_t index = 0; index < tensors.size(); ++index) {
      const auto found = histograms_.find(tensors[index]);
      if (found != histograms_.end()) found->second.Add(taps[index].span<const float>(), GainsOf(gains_, found->first));
    }
  });
}

const ChannelStatistics* Calibration::StatisticsOf(TensorId id) const {
  const auto found = statistics_.find(id);
  return found == statistics_.end() ? nullptr : &found->second;
}

const std::vector<Encoding>* Calibration::GivenFor(TensorId id) const {
  const auto found = given_.find(graph_[id].name);
  return found == given_.end() || graph_[id].name.empty() ? nullptr : &found->second;
}

Range Calibration::RangeOf(TensorId owner, int bits) const {
  if (options_.ranges == RangeMethod::kPercentile) return histograms_.at(owner).Percentile(options_.percentile);
  if (bits == 8) return histograms_.at(owner).LeastError(bits);
  const Range seen = statistics_.at(owner).range();
  return {seen.low * kWideHeadroom, seen.high * kWideHeadroom};
}

std::optional<Encoding> Calibration::EncodingOf(TensorId id, Precision precision) const {
  if (precision == Precision::kFloat32) return std::nullopt;
  const TensorId owner = plan_.OwnerOf(id);
  if (const std::vector<Encoding>* given = GivenFor(owner)) {
    if (given->empty()) return std::nullopt;
    if (given->size() > 1 || (given->front().bits != 8 && given->front().bits != 16)) {
      Unsupported("the activation \"{}\" must have one encoding, of 8 or 16 bits", graph_[owner].name);
    }
    return given->front();
  }
  if (!statistics_.contains(owner)) {
    InvalidArgument("quantizing needs calibration samples, to find the range of {}",
                    TensorLabel(graph_, plan_.uses(), owner));
  }
  const int bits = precision == Precision::kInt8 ? 8 : 16;
  if (options_.ranges == RangeMethod::kMinMax) return Encoding::Of(statistics_.at(owner).range(), bits);
  return Encoding::Of(RangeOf(owner, bits), bits, kNarrowestRange);
}

}  // namespace triga::quantize
