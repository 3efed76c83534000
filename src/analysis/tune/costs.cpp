#include "analysis/tune/costs.h"

#include <algorithm>
#include <cstring>

#include "analysis/tune/timed_plan.h"
#include "ir/builder.h"
#include "ir/ops/elementwise.h"
#include "runtime/workload.h"

namespace triga {
namespace {

/// The time of a ReLU over `elements` on the first of `drivers`, or nothing if it has none.
std::optional<double> TimeProbe(const Drivers& drivers, SessionOptions options, int64_t elements) {
  Model model{.inputs = {{"x"}}, .outputs = {{"y"}}};
  Builder builder(model.graph);
  const Shape shape{1, 1, elements / 16, 16};
  model.graph.outputs = {builder.Add(Unary{Function::Relu()}, {builder.Input("x", DType::kFloat32, shape)})};
  const DeviceInfo device = drivers[0]->Describe();
  if (device.offline_only || !drivers[0]->Refusals(model.graph)[0].empty()) return std::nullopt;
  const Array input = Array::Of(shape, std::vector<float>(elements));
  options.pins.clear();
  TimedPlan probe({model, drivers, options, {&input.view(), 1}}, {{{device.name}}});
  probe.RunAfresh({});
  probe.TimeFor(0.02);
  return probe.seconds();
}

}  // namespace

planning::Problem OutlineProblem(const Graph& graph, size_t devices) {
  const Uses uses(graph);
  planning::Problem problem{.devices = std::vector<planning::Access>(devices)};
  for (const Node& node : graph.nodes) {
    planning::Task& task = problem.tasks.emplace_back(planning::Task{std::vector(devices, planning::kImpossible)});
    for (const TensorId input : node.inputs) {
      if (input == kNone || graph[input].constant()) continue;
      const NodeId producer = uses.producer(input);
      task.operands.push_back({producer == kNone ? planning::kOutside : producer, GuessBytes(graph[input])});
    }
    for (const TensorId output : node.outputs)
      task.result_bytes += uses.IsOutput(output) ? GuessBytes(graph[output]) : 0;
  }
  return problem;
}

std::vector<double> NodeSeconds(const Graph& graph, std::span<const NodeId> nodes,
                                std::span<const ProfileEntry> profile, const std::string& device, double call_seconds) {
  std::multimap<std::string_view, NodeId> by_name;
  for (const NodeId id : nodes) {
    for (const Origin& origin : graph.nodes[id].origins) by_name.emplace(origin.name, id);
  }
  std::vector<double> seconds(graph.nodes.size());
  for (const ProfileEntry& kernel : profile) {
    if (kernel.device != device) continue;
    std::map<NodeId, double> sizes;
    for (const Origin& origin : kernel.origins) {
      const auto [first, last] = by_name.equal_range(origin.name);
      for (auto node = first; node != last; ++node)
        sizes[node->second] = 1 + GuessOperations(graph, graph.nodes[node->second]);
    }
    double total = 0;
    for (const auto& [id, size] : sizes) total += size;
    const double work = kernel.kernel == kWholeRegion ? std::max(0.0, kernel.seconds - call_seconds) : kernel.seconds;
    for (const auto& [id, size] : sizes) seconds[id] += work * size / total;
  }
  return seconds;
}

planning::Access MeasureAccess(const Drivers& drivers, const SessionOptions& options) {
  constexpr int64_t kFewElements = 16;
  constexpr int64_t kManyElements = 1 << 18;
  const std::optional<double> small = TimeProbe(drivers, options, kFewElements);
  const std::optional<double> large = TimeProbe(drivers, options, kManyElements);
  if (!small || !large) return {kUsualCallSeconds, 1 / kUsualTransferBytesPerSecond};
  return {*small, std::max(0.0, *large - *small) / (2 * kManyElements * sizeof(float))};
}

}  // namespace triga
