#include "runtime/taps.h"

#include <algorithm>

#include "ir/ops/reshaping.h"

namespace triga {

std::vector<TensorId> LayerResults(const Graph& graph) {
  std::vector<bool> from_data(graph.tensors.size());
  for (const TensorId input : graph.inputs) from_data[input] = true;
  const auto is_data = [&](TensorId id) { return id != kNone && from_data[id]; };
  std::vector<TensorId> results;
  for (const Node& node : graph.nodes) {
    if (node.op.Is<ShapeOf>() || std::ranges::none_of(node.inputs, is_data)) continue;
    for (const TensorId output : node.outputs) {
      from_data[output] = true;
      results.push_back(output);
    }
  }
  return results;
}

Model WithTaps(Model model, const std::vector<TensorId>& taps) {
  std::vector<TensorId>& outputs = model.graph.outputs;
  outputs.insert(outputs.begin() + std::ssize(model.outputs), taps.begin(), taps.end());
  for (const TensorId tap : taps) model.outputs.push_back({fmt::format("tensor {} of the graph", tap)});
  return model;
}

}  // namespace triga
