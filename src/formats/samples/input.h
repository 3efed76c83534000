#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/tensor.h"

// The files that people feed a model with: arrays, pictures, and lists of both. docs/commands.md describes them.
namespace triga::samples {

/// The model input that a file is read for.
struct Input {
  std::string name;
  TensorView type;     ///< Without data. A length that is unknown comes from the file.
  std::string frames;  ///< If its preprocessing is in the package, the frames that it takes: "bgr", "nv12 strided".
};

/// Where the channels of a picture-like tensor are: NCHW or NHWC.
enum class Layout : uint8_t { kChannelsFirst, kChannelsLast };

/// How a picture gets to the model's proportions.
enum class Fit : uint8_t { kStretch, kCrop };

struct ReadOptions {
  /// A picture's values are (pixel - mean) / deviation, with pixels from 0 to 255. Each is empty, or has one number,
  /// or one for each channel in the model's order.
  std::vector<float> mean;
  std::vector<float> deviation;
  bool blue_first = false;
  Fit fit = Fit::kStretch;
  std::optional<Layout> layout;      ///< The model's. Needed only where its shape could mean either.
  std::optional<Layout> raw_layout;  ///< That of .raw files, if it may differ from the model's.
  bool convert = false;              ///< Whether an array of another type is converted, or refused.
  bool require_finite = false;       ///< Whether a NaN or an infinity is refused, as calibration needs.
};

}  // namespace triga::samples
