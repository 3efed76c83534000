#pragma once

#include "compiler/quantize/calibration.h"

namespace triga::quantize {

/// Gives `node`, a weighted layer of the calibrated graph, integer weights and a bias that makes up for their mean
/// error. Adds those constants to `graph`. `input` is the layer's input's encoding, if it has one.
void QuantizeWeights(Graph& graph, Node& node, const Calibration& calibration, const std::optional<Encoding>& input);

}  // namespace triga::quantize
