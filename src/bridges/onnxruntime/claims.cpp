#include "bridges/onnxruntime/claims.h"

#include <algorithm>
#include <climits>
#include <set>

namespace triga::bridge {
namespace {

using NodeSet = std::set<const HostNode*>;

/// Takes out of `claimed` those of `nodes` that Triga refuses when they are a model of their own.
void DropRefused(const HostGraph& graph, const HostNodes& nodes, const Options& options, const Settings& settings,
                 NodeSet& claimed) {
  const std::string model = graph.Write(nodes);
  for (size_t index = 0; const NodeSupport& answer : SupportOfNodes(model.data(), model.size(), options)) {
    const HostNode* node = nodes.at(index++);
    if (answer.supported) continue;
    settings.NoteDeclined(answer);
    claimed.erase(node);
  }
}

/// Triga and ONNX Runtime take turns, and Triga has the even ones. A node runs in the first turn that it can.
std::vector<int> AssignTurns(const std::vector<HostNode>& nodes, const NodeSet& claimed) {
  std::map<std::string_view, size_t> producers;
  std::vector<std::vector<size_t>> readers(nodes.size());
  std::vector<int> turns(nodes.size());
  std::vector<bool> constant(nodes.size());
  for (size_t index = 0; index < nodes.size(); ++index) {
    const bool ours = constant[index] = claimed.contains(&nodes[index]);
    for (const HostValue& value : nodes[index].reads) {
      const auto producer = producers.find(value.name);
      const bool produced = producer != producers.end();
      if (!(produced ? constant[producer->second] : value.constant != nullptr)) constant[index] = false;
      if (!produced) continue;
      readers[producer->second].push_back(index);
      turns[index] = std::max(turns[index], turns[producer->second]);
    }
    if ((turns[index] % 2 == 0) != ours) ++turns[index];
    for (const HostValue& value : nodes[index].writes) producers[value.name] = index;
  }
  // What depends on constants alone, such as a weight's DequantizeLinear, waits for its first reader.
  for (size_t index = nodes.size(); index-- > 0;) {
    if (!constant[index] || readers[index].empty()) continue;
    turns[index] = INT_MAX;
    for (const size_t reader : readers[index]) turns[index] = std::min(turns[index], turns[reader]);
  }
  return turns;
}

std::vector<HostNodes> GroupByTurn(const std::vector<HostNode>& nodes, const NodeSet& claimed) {
  std::vector<HostNodes> groups(nodes.size() + 1);
  for (size_t index = 0; const int turn : AssignTurns(nodes, claimed)) {
    if (turn % 2 == 0) groups[turn / 2].push_back(&nodes[index]);
    ++index;
  }
  std::erase(groups, HostNodes());
  return groups;
}

}  // namespace

std::vector<HostNodes> ChooseGroups(const HostGraph& graph, const Settings& settings) {
  for (const HostNode& node : graph.nodes()) {
    if (!node.refusal.empty()) settings.NoteDeclined({node.name, node.type, false, node.refusal});
  }
  const HostNodes offered = graph.Writable();
  NodeSet claimed(offered.begin(), offered.end());
  DropRefused(graph, offered, settings.ToOptions(), settings, claimed);
  if (claimed.size() == graph.nodes().size()) return GroupByTurn(graph.nodes(), claimed);

  // Of a group's inputs, only what ONNX Runtime has inferred is known, and that may be too little to read it.
  Options any_node;
  any_node.AddDevice("cpu");
  while (true) {
    const size_t count = claimed.size();
    std::vector<HostNodes> groups = GroupByTurn(graph.nodes(), claimed);
    for (const HostNodes& group : groups) DropRefused(graph, group, any_node, settings, claimed);
    if (claimed.size() == count) return groups;
  }
}

}  // namespace triga::bridge
