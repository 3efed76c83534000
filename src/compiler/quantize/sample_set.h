#pragma once

#include "base/function_ref.h"
#include "compiler/quantize/options.h"
#include "formats/samples/sample.h"
#include "ir/model.h"

namespace triga::quantize {

/// Some of the samples of a source, as a model takes them.
class SampleSet {
 public:
  /// All of them. Throws kInvalidArgument for a source that was given but has none. `options` must outlive this.
  SampleSet(const SampleSource& source, const Model& model, const Options& options);

  size_t size() const { return indices_.size(); }
  /// All that its list or folder names; none if the caller has the samples.
  std::span<const samples::Sample> files() const { return files_ ? *files_ : std::span<const samples::Sample>(); }
  SampleSet First(size_t count) const;
  /// Moves `count` samples to a new set. They are evenly spaced, since samples are often sorted by class.
  SampleSet HoldBack(size_t count);

  /// Reads each in turn, showing `activity` as the progress unless it is empty. An error names the sample.
  void ForEach(std::string_view activity, FunctionRef<void(std::span<const TensorView>)> visit) const;

 private:
  samples::Batch ReadFromCaller(size_t index) const;
  std::string NameOf(size_t index) const;

  const SampleSource* source_;
  const Options* options_;
  std::vector<samples::Input> inputs_;
  std::shared_ptr<const std::vector<samples::Sample>> files_;  ///< Null if the caller has the samples.
  std::vector<size_t> indices_;
};

/// The samples that choose the encodings, and those that judge them.
struct SampleSplit {
  SampleSplit(const Model& model, const Options& options);

  SampleSet calibration;
  SampleSet validation;
  bool held_out = true;
};

void ShowProgress(const Options& options, std::string_view activity, size_t done, size_t total);

}  // namespace triga::quantize
