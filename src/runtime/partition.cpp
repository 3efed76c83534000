#include "runtime/partition.h"

#include <algorithm>
#include <map>
#include <queue>
#include <set>

#include "runtime/shape_arithmetic.h"

namespace triga {
namespace {

/// Orders the nodes so that each device keeps the work for as long as any of its nodes is ready.
class Scheduler {
 public:
  Scheduler(const Graph& graph, const Uses& uses, std::span<const NodePlace> places)
      : graph_(graph),
        uses_(uses),
        places_(places),
        arithmetic_(FindShapeArithmetic(graph)),
        missing_operands_(graph.nodes.size()),
        part_of_(graph.nodes.size(), kNone) {}

  /// Parts with only their devices and their own nodes.
  std::vector<GraphPart> Run() && {
    for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      missing_operands_[id] = std::ranges::count_if(
          graph_.nodes[id].inputs, [&](TensorId input) { return input != kNone && uses_.producer(input) != kNone; });
      if (missing_operands_[id] == 0) Enqueue(id);
    }
    while (true) {
      while (!dynamic_.empty()) AddDynamicPart();
      const NodeId first = NextNode();
      if (first == kNone) return std::move(parts_);
      AddRegion(places_[first]);
    }
  }

 private:
  using Queue = std::priority_queue<NodeId, std::vector<NodeId>, std::greater<>>;

  static NodeId Pop(Queue& queue) {
    const NodeId id = queue.top();
    queue.pop();
    return id;
  }

  void Enqueue(NodeId id) {
    const NodePlace& place = places_[id];
    (graph_.nodes[id].op.dynamic() ? dynamic_
     : place.floating              ? floating_
                                   : ready_[{place.region, place.device}])
        .push(id);
  }

  /// The earliest ready node of the earliest planned region, or kNone.
  NodeId NextNode() const {
    NodeId earliest = kNone;
    for (const auto& [key, queue] : ready_) {
      if (earliest != kNone && key.first > places_[earliest].region) break;
      if (earliest == kNone || queue.top() < earliest) earliest = queue.top();
    }
    return earliest == kNone && !floating_.empty() ? floating_.top() : earliest;
  }

  void AddDynamicPart() {
    const NodeId id = Pop(dynamic_);
    parts_.push_back({.device = places_[id].device, .dynamic = true});
    Take(id);
  }

  void AddRegion(const NodePlace& place) {
    parts_.push_back({.device = place.device});
    Queue& own = ready_[{place.region, place.device}];
    std::vector<NodeId> deferred;
    while (!floating_.empty() || !own.empty()) {
      const NodeId id = Pop(floating_.empty() ? own : floating_);
      if (ShapeDependsOnThisRegion(graph_.nodes[id])) {
        deferred.push_back(id);
      } else {
        Take(id);
      }
    }
    ready_.erase({place.region, place.device});
    for (const NodeId id : deferred) Enqueue(id);
  }

  bool ShapeDependsOnThisRegion(const Node& node) const {
    uint32_t operands = node.op.traits().shape_operands;
    for (size_t index = 0; operands != 0; ++index, operands >>= 1) {
      if (!(operands & 1) || node.input(index) == kNone) continue;
      const NodeId producer = uses_.producer(node.input(index));
      if (producer != kNone && !arithmetic_[producer] && part_of_[producer] == std::ssize(parts_) - 1) return true;
    }
    return false;
  }

  void Take(NodeId id) {
    parts_.back().nodes.push_back(id);
    part_of_[id] = static_cast<int>(parts_.size()) - 1;
    for (const TensorId output : graph_.nodes[id].outputs) {
      for (const NodeId reader : uses_.readers(output)) {
        if (--missing_operands_[reader] == 0) Enqueue(reader);
      }
    }
  }

  const Graph& graph_;
  const Uses& uses_;
  std::span<const NodePlace> places_;
  std::vector<bool> arithmetic_;
  std::vector<int64_t> missing_operands_;
  std::vector<int> part_of_;
  std::map<std::pair<int, int>, Queue> ready_;  ///< By planned region and device. None is empty.
  Queue floating_;
  Queue dynamic_;
  std::vector<GraphPart> parts_;
};

/// Reduces a region to what its `outputs` need, adds the floating nodes that it reads, and finds its inputs.
void TraceRegion(const Graph& graph, const Uses& uses, std::span<const NodePlace> places, GraphPart& region) {
  const std::set<NodeId> own(region.nodes.begin(), region.nodes.end());
  std::set<NodeId> nodes;
  std::set<TensorId> inputs;
  std::vector<TensorId> pending = region.outputs;
  while (!pending.empty()) {
    const TensorId id = pending.back();
    pending.pop_back();
    if (id == kNone || graph[id].constant()) continue;
    const NodeId producer = uses.producer(id);
    if (producer == kNone || !(own.contains(producer) || places[producer].floating)) {
      inputs.insert(id);
    } else if (nodes.insert(producer).second) {
      pending.insert(pending.end(), graph.nodes[producer].inputs.begin(), graph.nodes[producer].inputs.end());
    }
  }
  region.nodes.assign(nodes.begin(), nodes.end());
  region.inputs.assign(inputs.begin(), inputs.end());
}

}  // namespace

std::vector<GraphPart> Partition(const Graph& graph, std::span<const NodePlace> places) {
  const Uses uses(graph);
  std::vector<GraphPart> parts = Scheduler(graph, uses, places).Run();

  std::set<TensorId> needed(graph.outputs.begin(), graph.outputs.end());
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
    if (part->dynamic) {
      part->inputs = graph.nodes[part->nodes[0]].inputs;
      part->outputs = graph.nodes[part->nodes[0]].outputs;
    } else {
      for (const NodeId node : part->nodes) {
        for (const TensorId output : graph.nodes[node].outputs) {
          if (needed.contains(output)) part->outputs.push_back(output);
        }
      }
      TraceRegion(graph, uses, places, *part);
    }
    needed.insert(part->inputs.begin(), part->inputs.end());
  }
  std::erase_if(parts, [](const GraphPart& part) { return part.nodes.empty(); });
  return parts;
}

}  // namespace triga
