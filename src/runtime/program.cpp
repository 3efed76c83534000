#include "runtime/program.h"

#include <algorithm>
#include <unordered_map>

#include "base/hash.h"
#include "base/interruption.h"
#include "base/log.h"
#include "runtime/dynamic_step.h"
#include "runtime/partition.h"
#include "runtime/region.h"

namespace triga {
namespace {

/// Copies tensors into another graph, each once.
class TensorCopier {
 public:
  TensorCopier(const Graph& from, Graph& to) : from_(from), to_(to) {}

  /// The ids that the tensors have in the other graph.
  std::vector<TensorId> operator()(std::vector<TensorId> ids) {
    for (TensorId& id : ids) {
      if (id == kNone) continue;
      const auto [copy, added] = copies_.try_emplace(id);
      if (added) copy->second = to_.AddTensor(from_[id]);
      id = copy->second;
    }
    return ids;
  }

 private:
  const Graph& from_;
  Graph& to_;
  std::unordered_map<TensorId, TensorId> copies_;
};

Graph ExtractRegion(const Graph& graph, const GraphPart& part) {
  Graph region;
  TensorCopier copy(graph, region);
  region.inputs = copy(part.inputs);
  for (const NodeId id : part.nodes) {
    const Node& node = graph.nodes[id];
    region.nodes.push_back({node.op, copy(node.inputs), copy(node.outputs), node.origins});
  }
  region.outputs = copy(part.outputs);
  return region;
}

/// One entry for each run of nodes that are there for the same reason.
std::vector<PlacedRegion> Report(const Graph& graph, const GraphPart& part, std::span<const NodePlace> places,
                                 const Device& device) {
  std::vector<PlacedRegion> report;
  for (const NodeId id : part.nodes) {
    if (report.empty() || report.back().reason != places[id].reason) {
      report.push_back({.device = device.info.name, .reason = places[id].reason});
    }
    const std::vector<Origin>& origins = graph.nodes[id].origins;
    report.back().nodes.insert(report.back().nodes.end(), origins.begin(), origins.end());
  }
  return report;
}

std::string NameOf(const GraphPart& part) {
  const uint64_t nodes = Hash(std::as_bytes(std::span(part.nodes)));
  return fmt::format("{:016x}", Hash(std::as_bytes(std::span(part.outputs)), nodes));
}

std::unique_ptr<Step> MakeStep(const Graph& graph, const GraphPart& part, std::span<const NodePlace> places,
                               const Environment& environment, const std::string& cache_key, bool tuned) {
  StepPlan plan{.environment = environment,
                .device = part.device,
                .fallbacks = environment.devices.subspan(part.device + 1),
                .report = Report(graph, part, places, environment.devices[part.device]),
                .cache_key = Subkey(cache_key, NameOf(part))};
  if (tuned) {
    for (const NodeId id : part.nodes) plan.methods.push_back(places[id].methods);
    // Tuning has not checked another accelerator on these nodes, or any on the bodies of control flow.
    const std::span<const Device> host(&*std::ranges::find_if(environment.devices, &Device::host), 1);
    const bool on_host = environment.devices[part.device].host();
    plan.fallbacks = on_host ? host.first(0) : host;
    if (part.dynamic) plan.environment.devices = environment.devices.subspan(std::exchange(plan.device, 0), 1);
  }
  if (part.dynamic) return std::make_unique<DynamicStep>(graph.nodes[part.nodes[0]], std::move(plan));
  return std::make_unique<Region>(ExtractRegion(graph, part), std::move(plan));
}

}  // namespace

Program::Program(Graph graph, const Environment& environment, const std::string& cache_key,
                 const std::optional<Plan>& plan) {
  const auto planned = plan ? PlaceByPlan(graph, environment, *plan) : std::nullopt;
  if (plan && !planned) Log(LogLevel::kWarning, "the tuned plan no longer fits these devices; tune the model again");
  const std::vector<NodePlace> places = planned ? *planned : PlaceByPreference(graph, environment);
  TensorCopier copy(graph, boundary_);
  boundary_.inputs = copy(graph.inputs);
  for (const GraphPart& part : Partition(graph, places)) {
    Step& step = *steps_.emplace_back(MakeStep(graph, part, places, environment, cache_key, planned.has_value()));
    step.inputs = copy(part.inputs);
    step.outputs = copy(part.outputs);
  }
  boundary_.outputs = copy(graph.outputs);
  lanes_ = Lanes(boundary_, steps_, planned && plan->concurrent);
  slots_ = PlanSlots(boundary_, steps_, lanes_);

  // Now only the steps hold the weights, and each can free its own as soon as they are repacked.
  graph = {};
  for (const auto& step : steps_) {
    CheckInterruption();
    step->Prepare();
  }
}

Program::Program(const Graph& graph, std::unique_ptr<Step> step) {
  for (const TensorId input : graph.inputs) step->inputs.push_back(boundary_.AddTensor(graph[input]));
  for (const TensorId output : graph.outputs) {
    step->outputs.push_back(boundary_.AddTensor(graph[output]));
    boundary_.tensors.back().data = {};
  }
  boundary_.inputs = step->inputs;
  boundary_.outputs = step->outputs;
  steps_.emplace_back(std::move(step))->Prepare();
  lanes_ = Lanes(boundary_, steps_, false);
  slots_ = PlanSlots(boundary_, steps_, lanes_);
}

bool Program::CanGrow(size_t input, size_t output) const {
  const TensorId past = boundary_.inputs[input];
  const TensorId present = boundary_.outputs[output];
  const auto mentions = [&](const std::vector<TensorId>& ids) {
    return std::ranges::count(ids, past) + std::ranges::count(ids, present);
  };
  int64_t readers = mentions(boundary_.outputs);
  bool offered = false;
  for (const auto& step : steps_) {
    readers += mentions(step->inputs);
    for (const Growth& growth : step->Growths()) {
      offered |= step->inputs[growth.input] == past && step->outputs[growth.output] == present;
    }
  }
  return offered && readers == 2;
}

void Program::Describe(std::vector<PlacedRegion>& regions) const {
  for (const auto& step : steps_) step->Describe(regions);
}

std::string Subkey(const std::string& whole, std::string_view piece) {
  return whole.empty() ? whole : fmt::format("{}/{}", whole, piece);
}

}  // namespace triga
