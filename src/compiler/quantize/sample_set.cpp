#include "compiler/quantize/sample_set.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "formats/samples/frames.h"
#include "formats/samples/input_list.h"

namespace triga::quantize {
namespace {

/// Of this many samples one is held back, up to a limit; of very few, none can be spared.
constexpr size_t kHeldBackOneIn = 10;
constexpr size_t kMostHeldBack = 32;
constexpr size_t kFewestToSplit = 4;

constexpr size_t kMostSamples = 10'000'000;

}  // namespace

SampleSet::SampleSet(const SampleSource& source, const Model& model, const Options& options)
    : source_(&source), options_(&options), inputs_(samples::DescribeInputs(model)) {
  if (!source.path.empty()) {
    files_ = std::make_shared<std::vector<samples::Sample>>(samples::ReadInputList(source.path, inputs_).samples);
  }
  const size_t count = files_ ? files_->size() : source.count;
  if (count == 0 && !source.empty())
    InvalidArgument("there are no samples; calibration needs one, and is best with 100");
  if (count > kMostSamples) Fail(ErrorCode::kLimit, "there are {} samples, and the limit is {}", count, kMostSamples);
  indices_.resize(count);
  std::iota(indices_.begin(), indices_.end(), 0);
}

SampleSet SampleSet::First(size_t count) const {
  SampleSet first = *this;
  first.indices_.resize(std::min(count, size()));
  return first;
}

SampleSet SampleSet::HoldBack(size_t count) {
  SampleSet held = First(count);
  for (size_t index = 0; index < count; ++index)
    held.indices_[index] = indices_[(2 * index + 1) * size() / (2 * count)];
  std::erase_if(indices_,
                [&](size_t index) { return std::binary_search(held.indices_.begin(), held.indices_.end(), index); });
  return held;
}

void SampleSet::ForEach(std::string_view activity, FunctionRef<void(std::span<const TensorView>)> visit) const {
  samples::ReadOptions reading = options_->reading;
  reading.require_finite = true;
  for (size_t done = 0; done < size(); ++done) {
    if (!activity.empty()) ShowProgress(*options_, activity, done, size());
    const size_t index = indices_[done];
    // The readers of files name the file themselves.
    samples::Batch batch = files_ ? samples::ReadBatch({&(*files_)[index], 1}, inputs_, reading) : samples::Batch();
    try {
      if (!files_) batch = ReadFromCaller(index);
      visit(batch.views());
    } catch (const Error& error) {
      throw error.At(NameOf(index));
    }
  }
}

samples::Batch SampleSet::ReadFromCaller(size_t index) const {
  samples::Batch batch;
  for (const samples::Input& input : inputs_) {
    try {
      samples::RequireFinite(batch.arrays.emplace_back(Array::Copy(source_->read(index, input))).view());
    } catch (const Error& error) {
      throw error.At(fmt::format("input \"{}\"", input.name));
    }
  }
  return batch;
}

std::string SampleSet::NameOf(size_t index) const {
  if (!files_)
    return fmt::format("{} sample {}", source_ == &options_->calibration ? "calibration" : "validation", index);
  const samples::Sample& sample = (*files_)[index];
  return sample.place.empty() ? Join(sample.paths) : fmt::format("{}: {}", sample.place, Join(sample.paths));
}

SampleSplit::SampleSplit(const Model& model, const Options& options)
    : calibration(options.calibration, model, options), validation(options.validation, model, options) {
  std::vector<samples::Sample> files(calibration.files().begin(), calibration.files().end());
  files.insert(files.end(), validation.files().begin(), validation.files().end());
  samples::CheckNormalisation(files, options.reading);
  const size_t count = calibration.size();
  if (validation.size() > 0 || count == 0) return;
  held_out = count >= kFewestToSplit;
  validation =
      held_out ? calibration.HoldBack(std::clamp<size_t>(count / kHeldBackOneIn, 1, kMostHeldBack)) : calibration;
}

void ShowProgress(const Options& options, std::string_view activity, size_t done, size_t total) {
  if (options.progress) options.progress(activity, done, total);
}

}  // namespace triga::quantize
