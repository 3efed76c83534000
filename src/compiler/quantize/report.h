#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "compiler/quantize/encoding.h"
#include "compiler/quantize/options.h"

namespace triga::quantize {

/// Signal-to-noise ratios are in decibels: infinite for no noise, and NaN if there was nothing to measure on.
struct TensorReport {
  std::string name;   ///< In the user's model; empty for a tensor that has none there.
  std::string layer;  ///< The node that writes an activation, or reads the weights.
  bool is_weights = false;
  bool equalized = false;           ///< Whether its channels were rescaled, so that it is no longer the user's tensor.
  std::vector<Encoding> encodings;  ///< One, or one for each output channel.
  double signal_to_noise = 0;       ///< An activation's includes the noise of all the layers before it.
};

struct OutputReport {
  std::string name;
  double signal_to_noise = 0;
  double relative_error = 0;  ///< The RMS of the differences over that of the float values.
  double largest_error = 0;
};

/// A layer that has more bits than the rest.
struct WidenedLayer {
  std::string layer;
  Precision precision = Precision::kFloat32;
  std::string reason;
};

struct Report {
  Precision precision = Precision::kInt8;
  size_t calibration_samples = 0;
  size_t validation_samples = 0;
  bool held_out = true;  ///< False if there were so few samples that calibration saw those that judged it.
  double error = NAN;    ///< What Options::max_error bounds.
  std::vector<OutputReport> outputs;
  std::vector<TensorReport> tensors;
  std::vector<WidenedLayer> widened;
  std::vector<std::string> notes;
};

}  // namespace triga::quantize
