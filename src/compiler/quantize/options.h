#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "formats/samples/input.h"

namespace triga::quantize {

/// Where inputs for the model come from: files, or else the caller. Each is read when it is needed, several times, so
/// none has to stay in memory.
struct SampleSource {
  bool empty() const { return path.empty() && !read; }

  std::string path;  ///< A folder or an input list.
  size_t count = 0;
  /// One input of one of `count` samples, valid until the next call.
  std::function<TensorView(size_t index, const samples::Input& input)> read;
};

/// kInt16 is for activations alone, with 8-bit weights. kFloat16, kInt4 and kInt8Blocks are for weights alone.
enum class Precision : uint8_t { kInt8, kInt16, kFloat16, kFloat32, kInt4, kInt8Blocks };

/// "int8", "int16", "fp16", "fp32", "int4" or "int8-blocks".
std::string_view ToString(Precision precision);

/// How the range of an activation is chosen from the values that it took.
enum class RangeMethod : uint8_t {
  kLeastError,  ///< Clips where that gains more in finer steps than it loses.
  kMinMax,      ///< All of them, by SNPE's rule.
  kPercentile,
};

/// How wrong one sample's outputs are. Lower is better.
using Measure = std::function<double(std::span<const TensorView> expected, std::span<const TensorView> actual,
                                     std::span<const std::string> names)>;

struct Options {
  /// Takes one of the settings of docs/quantization.md. Throws kInvalidArgument for an unknown key or a bad value.
  void Set(std::string_view key, const std::string& value);

  /// The one that was asked for; otherwise int8 if there are samples, encodings or a bound, and fp32 if not.
  Precision ChosenPrecision() const;

  std::optional<Precision> precision;
  SampleSource calibration;
  SampleSource validation;  ///< What the result is judged on. By default, samples held back from `calibration`.
  samples::ReadOptions reading;
  RangeMethod ranges = RangeMethod::kLeastError;
  double percentile = 99.99;
  bool equalize = true;
  bool correct_bias = true;
  std::string encodings_source;       ///< A file of encodings that replace those that calibration would choose.
  std::string encodings_destination;  ///< A file to write all the encodings to.
  std::optional<double> max_error;
  /// Its mean over the samples is the error. By default that is the worst output's relative RMS error.
  Measure measure;
  std::function<void(std::string_view activity, size_t done, size_t total)> progress;
};

}  // namespace triga::quantize
