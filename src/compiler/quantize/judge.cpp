#include "compiler/quantize/judge.h"

#include <algorithm>

namespace triga::quantize {
namespace {

constexpr size_t kRoughSamples = 4;

/// The float outputs of this many samples are kept.
constexpr size_t kMostKept = 32;

std::vector<Encoding> EncodingsOf(const Tensor& tensor) {
  const int bits = 8 * static_cast<int>(SizeOf(tensor.dtype));
  const int64_t lowest_stored = tensor.dtype == DType::kInt8 ? INT8_MIN : 0;
  std::vector<Encoding> encodings;
  for (size_t index = 0; index < tensor.quantization->scales.size(); ++index) {
    encodings.push_back(
        {bits, tensor.quantization->scales[index], lowest_stored - tensor.quantization->zero_points[index]});
  }
  return encodings;
}

TensorReport Outline(const Calibration& calibration, const Graph& graph, const QuantizedTensor& tensor) {
  const Graph& source = calibration.graph();
  const Gains& gains = calibration.gains();
  TensorReport report{.name = source[tensor.original].name,
                      .layer = tensor.layer == kNone ? "" : ToString(source.nodes[tensor.layer]),
                      .is_weights = source[tensor.original].constant(),
                      .equalized = gains.contains(tensor.original),
                      .encodings = EncodingsOf(graph[tensor.stored]),
                      .signal_to_noise = NAN};
  if (report.is_weights) {
    const Node& node = source.nodes[tensor.layer];
    report.equalized = gains.contains(node.inputs[0]) || gains.contains(node.outputs[0]);
    Deviation deviation;
    deviation.Add(ToFloats(source[tensor.original].view()), ToFloats(graph[tensor.stored].view()));
    report.signal_to_noise = deviation.decibels();
  }
  return report;
}

}  // namespace

/// The errors of a model's outputs over the samples so far.
class Judge::Tally {
 public:
  Tally(const Model& model, const Measure& measure) : deviations_(model.outputs.size()), measure_(measure) {
    for (const Port& output : model.outputs) names_.push_back(output.name);
  }

  void Add(std::span<const TensorView> expected, std::span<const TensorView> actual) {
    for (size_t index = 0; index < deviations_.size(); ++index) {
      deviations_[index].Add(ToFloats(expected[index]), ToFloats(actual[index]));
    }
    if (measure_) measured_ += measure_(expected, actual, names_);
    ++samples_;
  }

  const std::vector<Deviation>& deviations() const { return deviations_; }

  double error() const {
    if (samples_ == 0) return NAN;
    if (measure_) return measured_ / samples_;
    double worst = 0;
    for (const Deviation& deviation : deviations_) worst = std::max(worst, deviation.relative());
    return worst;
  }

 private:
  std::vector<Deviation> deviations_;
  std::vector<std::string> names_;
  Measure measure_;
  double measured_ = 0;
  double samples_ = 0;
};

Judge::Judge(const Model& model, const Calibration& calibration, const SampleSet& samples, const Host& host)
    : model_(model), calibration_(calibration), samples_(samples), host_(host) {}

Judge::Tally Judge::TallyOutputs(const Precisions& precisions, const SampleSet& samples, const Measure& measure) {
  if (!float_model_) float_model_.emplace(model_, model_.graph, std::span<const TensorId>(), host_);
  Probe trial(model_, Lower(calibration_, precisions).graph, {}, host_);
  Tally tally(model_, measure);
  size_t position = 0;
  samples.ForEach("", [&](std::span<const TensorView> inputs) {
    std::vector<TensorView> expected;
    if (position < expected_.size()) {
      for (const Array& output : expected_[position]) expected.push_back(output.view());
    } else {
      const std::span outputs = float_model_->Run(inputs).outputs;
      expected.assign(outputs.begin(), outputs.end());
      if (position < kMostKept)
        std::transform(outputs.begin(), outputs.end(), std::back_inserter(expected_.emplace_back()), Array::Copy);
    }
    tally.Add(expected, trial.Run(inputs).outputs);
    ++position;
  });
  return tally;
}

double Judge::ErrorOf(const Precisions& precisions) {
  return TallyOutputs(precisions, samples_, calibration_.options().measure).error();
}

double Judge::RoughErrorOf(const Precisions& precisions) {
  const Tally tally = TallyOutputs(precisions, samples_.First(kRoughSamples), nullptr);
  double total = 0;
  for (const Deviation& deviation : tally.deviations()) total += deviation.relative();
  return total;
}

void Judge::Describe(const QuantizedGraph& quantized, Report& report) {
  std::vector<size_t> activations;
  std::vector<TensorId> originals;
  std::vector<TensorId> stored;
  for (const QuantizedTensor& tensor : quantized.tensors) {
    report.tensors.push_back(Outline(calibration_, quantized.graph, tensor));
    if (report.tensors.back().is_weights) continue;
    activations.push_back(report.tensors.size() - 1);
    originals.push_back(tensor.original);
    stored.push_back(tensor.stored);
  }
  if (samples_.size() == 0) return;

  float_model_.emplace(model_, model_.graph, originals, host_);
  Probe trial(model_, quantized.graph, stored, host_);
  Tally tally(model_, calibration_.options().measure);
  std::vector<Deviation> deviations(activations.size());
  samples_.ForEach("measuring", [&](std::span<const TensorView> inputs) {
    const Probe::Results expected = float_model_->Run(inputs);
    const Probe::Results actual = trial.Run(inputs);
    tally.Add(expected.outputs, actual.outputs);
    for (size_t index = 0; index < deviations.size(); ++index) {
      deviations[index].Add(expected.taps[index].span<const float>(), ToFloats(actual.taps[index]),
                            GainsOf(calibration_.gains(), originals[index]));
    }
  });

  report.error = tally.error();
  for (size_t index = 0; index < deviations.size(); ++index) {
    report.tensors[activations[index]].signal_to_noise = deviations[index].decibels();
  }
  for (size_t index = 0; index < model_.outputs.size(); ++index) {
    const Deviation& deviation = tally.deviations()[index];
    report.outputs.push_back(
        {model_.outputs[index].name, deviation.decibels(), deviation.relative(), deviation.largest()});
  }
}

}  // namespace triga::quantize
