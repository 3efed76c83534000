#pragma once

#include "ir/model.h"

namespace triga {

/// `model` with `taps` as further outputs, after the user's own.
inline Model WithTaps(Model model, const std::vector<TensorId>& taps) {
  std::vector<TensorId>& outputs = model.graph.outputs;
  outputs.insert(outputs.begin() + std::ssize(model.outputs), taps.begin(), taps.end());
  for (const TensorId tap : taps) model.outputs.push_back({fmt::format("tensor {} of the graph", tap)});
  return model;
}

}  // namespace triga
