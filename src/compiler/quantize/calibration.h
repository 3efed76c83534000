#pragma once

#include "compiler/quantize/plan.h"
#include "compiler/quantize/probe.h"
#include "compiler/quantize/sample_set.h"
#include "compiler/quantize/statistics.h"

namespace triga::quantize {

/// What the samples showed of a model: all that is needed to quantize it at any choice of precisions.
class Calibration {
 public:
  /// Runs the samples once for the extremes and, unless those are the ranges, again for the histograms.
  Calibration(const Model& model, const Options& options, const SampleSet& samples, const Host& host);

  const Options& options() const { return options_; }
  const Encodings& given() const { return given_; }
  const Plan& plan() const { return plan_; }
  /// The float graph after equalization. Its nodes and tensors have the ids that they have in the model's.
  const Graph& graph() const { return graph_; }
  const Gains& gains() const { return gains_; }

  /// Null if there were no samples, or the tensor has no encoding.
  const ChannelStatistics* StatisticsOf(TensorId id) const;
  /// The encodings that the user gave for a tensor, or null.
  const std::vector<Encoding>* GivenFor(TensorId id) const;
  /// For a tensor that the plan encodes. Absent if it is to stay float.
  std::optional<Encoding> EncodingOf(TensorId id, Precision precision) const;

 private:
  void ObserveChannels(Probe& probe, const SampleSet& samples);
  void ObserveHistograms(Probe& probe, const SampleSet& samples);
  Range RangeOf(TensorId owner, int bits) const;

  const Options& options_;
  Encodings given_;
  Graph graph_;
  Plan plan_;
  Statistics statistics_;
  Gains gains_;
  std::map<TensorId, Histogram> histograms_;
};

}  // namespace triga::quantize
