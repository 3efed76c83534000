#include "compiler/quantize/options.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/error.h"

namespace triga::quantize {
namespace {

// In the order of their enums.
constexpr std::string_view kPrecisions[] = {"int8", "int16", "fp16", "fp32", "int4", "int8-blocks"};
constexpr std::string_view kRangeMethods[] = {"mse", "minmax", "percentile"};
constexpr std::string_view kChannelOrders[] = {"rgb", "bgr"};
constexpr std::string_view kFits[] = {"stretch", "crop"};
constexpr std::string_view kLayouts[] = {"nchw", "nhwc"};
constexpr std::string_view kTruths[] = {"false", "true"};

template <class T>
T ParseWord(std::string_view key, std::string_view value, std::span<const std::string_view> words) {
  const auto found = std::find(words.begin(), words.end(), value);
  if (found == words.end()) InvalidArgument("{} is \"{}\", but must be one of {}", key, value, Join(words));
  return static_cast<T>(found - words.begin());
}

double ParseNumber(std::string_view key, std::string_view value) {
  double number = NAN;
  const char* end = std::from_chars(value.begin(), value.end(), number).ptr;
  if (end != value.end() || !std::isfinite(number)) InvalidArgument("{} is \"{}\", but must be a number", key, value);
  return number;
}

const std::string& CheckedPath(std::string_view key, const std::string& value) {
  if (value.empty()) InvalidArgument("the path for {} is empty", key);
  return value;
}

/// False if `key` is not about how files are read.
bool SetReading(samples::ReadOptions& reading, std::string_view key, std::string_view value) {
  if (key == "mean" || key == "std") {
    std::vector<float> numbers;
    for (const std::string_view text : Split(value, ','))
      numbers.push_back(static_cast<float>(ParseNumber(key, Trim(text))));
    (key == "mean" ? reading.mean : reading.deviation) = std::move(numbers);
  } else if (key == "layout" || key == "raw_layout") {
    (key == "layout" ? reading.layout : reading.raw_layout) = ParseWord<samples::Layout>(key, value, kLayouts);
  } else if (key == "channel_order") {
    reading.blue_first = ParseWord<bool>(key, value, kChannelOrders);
  } else if (key == "fit") {
    reading.fit = ParseWord<samples::Fit>(key, value, kFits);
  } else if (key == "convert") {
    reading.convert = ParseWord<bool>(key, value, kTruths);
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::string_view ToString(Precision precision) { return kPrecisions[static_cast<size_t>(precision)]; }

void Options::Set(std::string_view key, const std::string& value) {
  if (key == "precision") {
    precision = ParseWord<Precision>(key, value, kPrecisions);
  } else if (key == "calibration" || key == "validation") {
    (key == "calibration" ? calibration : validation) = {CheckedPath(key, value)};
  } else if (key == "ranges") {
    ranges = ParseWord<RangeMethod>(key, value, kRangeMethods);
  } else if (key == "percentile") {
    const double share = ParseNumber(key, value);
    if (share <= 50 || share > 100) InvalidArgument("the percentile must be over 50 and at most 100, not {}", value);
    percentile = share;
    ranges = RangeMethod::kPercentile;
  } else if (key == "equalize" || key == "correct_bias") {
    (key == "equalize" ? equalize : correct_bias) = ParseWord<bool>(key, value, kTruths);
  } else if (key == "encodings" || key == "save_encodings") {
    (key == "encodings" ? encodings_source : encodings_destination) = CheckedPath(key, value);
  } else if (key == "max_error") {
    max_error = ParseNumber(key, value);
  } else if (!SetReading(reading, key, value)) {
    InvalidArgument("quantization has no setting \"{}\"", key);
  }
}

Precision Options::ChosenPrecision() const {
  const bool for_integers =
      !calibration.empty() || !encodings_source.empty() || !encodings_destination.empty() || max_error;
  return precision.value_or(for_integers ? Precision::kInt8 : Precision::kFloat32);
}

}  // namespace triga::quantize
