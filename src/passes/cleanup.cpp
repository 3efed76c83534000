#include "passes/cleanup.h"

#include <algorithm>
#include <unordered_set>

namespace triga::passes {
namespace {

void RemoveRepeatedOrigins(Node& node) {
  if (node.origins.size() < 2) return;
  std::unordered_set<std::string> seen;
  std::erase_if(node.origins,
                [&](const Origin& origin) { return !seen.insert(origin.type + ' ' + origin.name).second; });
}

}  // namespace

void RemoveDeadNodes(Graph& graph) {
  std::vector<bool> needed(graph.tensors.size());
  for (const TensorId output : graph.outputs) needed[output] = true;
  const auto is_dead = [&](const Node& node) {
    return std::none_of(node.outputs.begin(), node.outputs.end(), [&](TensorId output) { return needed[output]; });
  };
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (is_dead(*node)) continue;
    for (const TensorId input : node->inputs) {
      if (input != kNone) needed[input] = true;
    }
  }
  std::erase_if(graph.nodes, is_dead);
}

void Compact(Graph& graph) {
  RemoveDeadNodes(graph);
  std::vector<Tensor> kept;
  std::vector<TensorId> new_ids(graph.tensors.size(), kNone);
  const auto renumber = [&](std::vector<TensorId>& ids) {
    for (TensorId& id : ids) {
      if (id == kNone) continue;
      if (new_ids[id] == kNone) {
        new_ids[id] = static_cast<TensorId>(kept.size());
        kept.push_back(std::move(graph[id]));
      }
      id = new_ids[id];
    }
  };
  renumber(graph.inputs);
  for (Node& node : graph.nodes) {
    renumber(node.inputs);
    renumber(node.outputs);
    RemoveRepeatedOrigins(node);
  }
  renumber(graph.outputs);
  graph.tensors = std::move(kept);
}

}  // namespace triga::passes
