#include "runtime/islands.h"

#include <algorithm>
#include <numeric>

#include "runtime/workload.h"

namespace triga {
namespace {

/// A board's CPU, roughly.
constexpr double kCpuOperationsPerSecond = 20e9;
/// A group with more of the model's work than this stays, whatever the estimate says.
constexpr double kLargestIslandShare = 0.01;

struct Island {
  double operations = 0;
  double boundary_bytes = 0;
  bool must_stay = false;
};

/// For each node, one node that stands for all those connected to it on its device.
std::vector<NodeId> ConnectedGroups(const Graph& graph, const Uses& uses, std::span<const NodePlace> places) {
  std::vector<NodeId> leader(graph.nodes.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto find = [&](NodeId node) {
    while (leader[node] != node) node = leader[node] = leader[leader[node]];
    return node;
  };
  for (NodeId node = 0; node < std::ssize(graph.nodes); ++node) {
    for (const TensorId input : graph.nodes[node].inputs) {
      const NodeId producer = input == kNone ? kNone : uses.producer(input);
      if (producer != kNone && places[producer].device == places[node].device) leader[find(node)] = find(producer);
    }
  }
  for (NodeId node = 0; node < std::ssize(leader); ++node) leader[node] = find(node);
  return leader;
}

}  // namespace

void DissolveIslands(const Graph& graph, std::span<const Device> devices, Support& support,
                     std::span<NodePlace> places) {
  const auto host = static_cast<int>(std::ranges::find_if(devices, &Device::host) - devices.begin());
  if (host == 0 || host == std::ssize(devices)) return;
  const Uses uses(graph);
  const std::vector<NodeId> leader = ConnectedGroups(graph, uses, places);
  std::vector<Island> islands(leader.size());
  double total = 0;
  for (NodeId node = 0; node < std::ssize(leader); ++node) {
    Island& island = islands[leader[node]];
    const double operations = GuessOperations(graph, graph.nodes[node]);
    island.operations += operations;
    total += operations;
    island.must_stay |= places[node].device >= host || support.PinOf(node) || !support.Refusal(host, node).empty();
    for (const TensorId input : graph.nodes[node].inputs) {
      const NodeId producer = input == kNone ? kNone : uses.producer(input);
      if (producer == kNone || leader[producer] == leader[node]) continue;
      island.boundary_bytes += GuessBytes(graph[input]);
      islands[leader[producer]].boundary_bytes += GuessBytes(graph[input]);
    }
  }
  std::vector<double> largest(devices.size());
  for (size_t node = 0; node < leader.size(); ++node) {
    largest[places[node].device] = std::max(largest[places[node].device], islands[leader[node]].operations);
  }
  for (size_t node = 0; node < leader.size(); ++node) {
    const Island& island = islands[leader[node]];
    const bool pays = island.operations / kCpuOperationsPerSecond >
                      kUsualCallSeconds + island.boundary_bytes / kUsualTransferBytesPerSecond;
    if (island.must_stay || pays ||
        island.operations >= std::min(largest[places[node].device], kLargestIslandShare * total))
      continue;
    places[node] = {.device = host,
                    .reason = devices[places[node].device].info.name + ": too little work to hand over"};
  }
}

}  // namespace triga
