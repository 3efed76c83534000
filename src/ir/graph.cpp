#include "ir/graph.h"

namespace triga {

TensorView Tensor::view() const {
  TensorView result = type();
  if (constant()) result.data = const_cast<std::byte*>(data.Aligned(SizeOf(dtype)));
  return result;
}

std::string ToString(const Node& node) {
  if (node.origins.empty()) return std::string(node.op.name());
  return fmt::format("{} \"{}\"", node.origins.front().type, node.origins.front().name);
}

TensorId Graph::AddTensor(Tensor tensor) {
  tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(tensors.size() - 1);
}

Uses::Uses(const Graph& graph)
    : producers_(graph.tensors.size(), kNone), readers_(graph.tensors.size()), is_output_(graph.tensors.size()) {
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    for (const TensorId input : graph.nodes[id].inputs) {
      if (input != kNone) readers_[input].push_back(id);
    }
    for (const TensorId output : graph.nodes[id].outputs) producers_[output] = id;
  }
  for (const TensorId output : graph.outputs) is_output_[output] = true;
}

}  // namespace triga
