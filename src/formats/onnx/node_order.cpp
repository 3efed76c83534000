#include "formats/onnx/node_order.h"

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "base/error.h"

namespace triga::onnx {
namespace {

constexpr size_t kGiven = SIZE_MAX;

/// For each name that the graph defines, the index of its node, or kGiven for an input or an initializer.
std::unordered_map<std::string_view, size_t> FindProducers(const GraphMessage& graph) {
  std::unordered_map<std::string_view, size_t> producers;
  const auto define = [&](std::string_view name, size_t producer) {
    if (!name.empty() && !producers.emplace(name, producer).second) InvalidModel("\"{}\" is defined twice", name);
  };
  for (const auto& [name, tensor] : graph.initializers) define(name, kGiven);
  for (const ValueMessage& input : graph.inputs) define(input.name, kGiven);
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const std::string_view output : graph.nodes[index].outputs) define(output, index);
  }
  return producers;
}

Names NamesReadBy(const NodeMessage& node) {
  Names names = node.inputs;
  std::erase(names, "");
  for (const AttributeMessage& attribute : node.attributes) {
    if (!attribute.graph) continue;
    names.insert(names.end(), attribute.graph->outer_names.begin(), attribute.graph->outer_names.end());
  }
  return names;
}

}  // namespace

void OrderNodes(GraphMessage& graph) {
  const auto producers = FindProducers(graph);
  std::vector<std::vector<size_t>> readers(graph.nodes.size());
  std::vector<size_t> awaited(graph.nodes.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const std::string_view name : NamesReadBy(graph.nodes[index])) {
      const auto producer = producers.find(name);
      if (producer == producers.end()) {
        graph.outer_names.push_back(name);
      } else if (producer->second != kGiven) {
        readers[producer->second].push_back(index);
        ++awaited[index];
      }
    }
    if (awaited[index] == 0) ready.push(index);
  }
  for (const ValueMessage& output : graph.outputs) {
    if (!producers.contains(output.name)) graph.outer_names.push_back(output.name);
  }

  std::vector<NodeMessage> ordered;
  while (!ready.empty()) {
    const size_t index = ready.top();
    ready.pop();
    ordered.push_back(std::move(graph.nodes[index]));
    for (const size_t reader : readers[index]) {
      if (--awaited[reader] == 0) ready.push(reader);
    }
  }
  const auto stuck = std::find_if(awaited.begin(), awaited.end(), [](size_t count) { return count > 0; });
  if (stuck != awaited.end()) {
    const NodeMessage& node = graph.nodes[stuck - awaited.begin()];
    InvalidModel("{} \"{}\" can never run, because the nodes that it needs form a cycle", node.type, node.Label());
  }
  graph.nodes = std::move(ordered);
}

}  // namespace triga::onnx
