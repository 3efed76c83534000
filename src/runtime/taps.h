#pragma once

#include "ir/model.h"

namespace triga {

/// The results that depend on the values of the inputs, in order. That leaves out the arithmetic on shapes.
std::vector<TensorId> LayerResults(const Graph& graph);

/// `model` with `taps` as further outputs, after the user's own.
Model WithTaps(Model model, const std::vector<TensorId>& taps);

}  // namespace triga
