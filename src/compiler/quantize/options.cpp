#include "compiler/quantize/options.h"

#include "base/error.h"
#include "compiler/setting_values.h"

namespace triga::quantize {
namespace {

// In the order of their enums.
constexpr std::string_view kPrecisions[] = {"int8", "int16", "fp16", "fp32", "int4", "int8-blocks"};
constexpr std::string_view kRangeMethods[] = {"mse", "minmax", "percentile"};
constexpr std::string_view kChannelOrders[] = {"rgb", "bgr"};
constexpr std::string_view kFits[] = {"stretch", "crop"};
constexpr std::string_view kLayouts[] = {"nchw", "nhwc"};

const std::string& CheckedPath(const std::string& value) {
  if (value.empty()) InvalidArgument("the path is empty");
  return value;
}

/// False if `key` is not about how files are read.
bool SetReading(samples::ReadOptions& reading, std::string_view key, std::string_view value) {
  if (key == "mean" || key == "std") {
    (key == "mean" ? reading.mean : reading.deviation) = ParseNumbers<float>(value);
  } else if (key == "layout" || key == "raw_layout") {
    (key == "layout" ? reading.layout : reading.raw_layout) = ParseWord<samples::Layout>(value, kLayouts);
  } else if (key == "channel_order") {
    reading.blue_first = ParseWord<bool>(value, kChannelOrders);
  } else if (key == "fit") {
    reading.fit = ParseWord<samples::Fit>(value, kFits);
  } else if (key == "convert") {
    reading.convert = ParseTruth(value);
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::string_view ToString(Precision precision) { return kPrecisions[static_cast<size_t>(precision)]; }

void Options::Set(std::string_view key, const std::string& value) try {
  if (key == "precision") {
    precision = ParseWord<Precision>(value, kPrecisions);
  } else if (key == "calibration" || key == "validation") {
    (key == "calibration" ? calibration : validation) = {CheckedPath(value)};
  } else if (key == "ranges") {
    ranges = ParseWord<RangeMethod>(value, kRangeMethods);
  } else if (key == "percentile") {
    const double share = ParseNumber<double>(value);
    if (share <= 50 || share > 100) InvalidArgument("{} is not over 50 and at most 100", value);
    percentile = share;
    ranges = RangeMethod::kPercentile;
  } else if (key == "equalize" || key == "correct_bias") {
    (key == "equalize" ? equalize : correct_bias) = ParseTruth(value);
  } else if (key == "encodings" || key == "save_encodings") {
    (key == "encodings" ? encodings_source : encodings_destination) = CheckedPath(value);
  } else if (key == "max_error") {
    max_error = ParseNumber<double>(value);
  } else if (!SetReading(reading, key, value)) {
    InvalidArgument("quantization has no such setting");
  }
} catch (const Error& error) {
  throw error.At(key);
}

Precision Options::ChosenPrecision() const {
  const bool for_integers =
      !calibration.empty() || !encodings_source.empty() || !encodings_destination.empty() || max_error;
  return precision.value_or(for_integers ? Precision::kInt8 : Precision::kFloat32);
}

}  // namespace triga::quantize
