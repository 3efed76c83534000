#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/samples/input.h"

namespace triga::samples {

/// The files of one inference.
struct Sample {
  std::vector<std::string> paths;  ///< One for each input of the model, in its order.
  std::string place;               ///< "list.txt:12", if a list named it.
};

struct NamedFile {
  std::string name;  ///< Empty for the first input that no other file names.
  std::string path;
};

/// Gives each input its file. Throws kInvalidArgument for an unknown name, and for too many files or too few.
Sample MatchFiles(std::span<const NamedFile> files, std::span<const Input> inputs);

/// Throws kInvalidArgument if there is a mean or deviation, but no picture among `samples` for it to apply to.
/// Warns of ones that are meant for pixels from 0 to 1.
void CheckNormalisation(std::span<const Sample> samples, const ReadOptions& options);

/// Throws kInvalidArgument for a NaN or an infinity.
void RequireFinite(const TensorView& tensor);

/// Whether `path` ends, in any case, as a file that ReadFile reads.
bool IsSampleFile(std::string_view path);

/// A .npy, .pb, .raw, JPEG or PNG file as a tensor that fits `input`, or that is one sample of its batch.
/// An error names the file.
Array ReadFile(const std::string& path, const Input& input, const ReadOptions& options);

/// The inputs of one run.
struct Batch {
  std::vector<TensorView> views() const;
  /// The part of `result`, an output of the run, that belongs to one of the samples.
  TensorView PartOf(TensorView result, size_t sample) const;

  std::vector<Array> arrays;  ///< One for each input.
  size_t samples = 1;         ///< How many of the samples it took.
  int64_t size = 1;           ///< How many it has room for. The first one fills the rest.
};

/// Reads the first of `samples`, and as many more as fill a model whose batch size is fixed above theirs.
/// An error names the list's line and the file.
Batch ReadBatch(std::span<const Sample> samples, std::span<const Input> inputs, const ReadOptions& options);

}  // namespace triga::samples
