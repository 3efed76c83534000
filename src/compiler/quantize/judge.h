#pragma once

#include "compiler/quantize/lower.h"

namespace triga::quantize {

/// Compares quantized versions of a model with the float one, on the validation samples.
class Judge {
 public:
  Judge(const Model& model, const Calibration& calibration, const SampleSet& samples, const Host& host);

  /// What Options::max_error bounds.
  double ErrorOf(const Precisions& precisions);
  /// The outputs' relative errors on a few of the samples, summed: quick, and smooth enough to rank layers by.
  double RoughErrorOf(const Precisions& precisions);

  /// Fills in the report's error, outputs and tensors.
  void Describe(const QuantizedGraph& quantized, Report& report);

 private:
  class Tally;

  Tally TallyOutputs(const Precisions& precisions, const SampleSet& samples, const Measure& measure);

  const Model& model_;
  const Calibration& calibration_;
  const SampleSet& samples_;
  const Host& host_;
  std::optional<Probe> float_model_;
  std::vector<std::vector<Array>> expected_;  ///< The float outputs of the first samples, which every trial needs.
};

}  // namespace triga::quantize
