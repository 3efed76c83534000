#include "analysis/tune/methods.h"

#include <algorithm>

#include "analysis/tune/costs.h"
#include "base/clock.h"

namespace triga {
namespace {

/// Smaller gains than these, for one node and for the model, are as likely to be noise.
constexpr double kLeastNodeGain = 0.05;
constexpr double kLeastModelGain = 0.01;
constexpr double kLeastNodeSeconds = 10e-6;
constexpr int kMethodRounds = 9;

/// The nodes that `trial` runs faster than `best` in nearly every round. They take turns, since speed drifts.
std::vector<NodeId> FindFasterNodes(const Graph& graph, const std::string& device, std::span<const NodeId> nodes,
                                    TimedPlan& best, TimedPlan& trial) {
  std::vector<int> wins(graph.nodes.size());
  for (int round = 0; round < kMethodRounds; ++round) {
    const std::vector<double> before = NodeSeconds(graph, nodes, best.Profile(0), device, 0);
    const std::vector<double> after = NodeSeconds(graph, nodes, trial.Profile(0), device, 0);
    for (const NodeId node : nodes) {
      wins[node] += before[node] > kLeastNodeSeconds && after[node] < before[node] * (1 - kLeastNodeGain) ? 1 : 0;
    }
  }
  std::vector<NodeId> faster;
  std::ranges::copy_if(nodes, std::back_inserter(faster),
                       [&](NodeId node) { return 4 * wins[node] > 3 * kMethodRounds; });
  return faster;
}

Plan WithMethod(Plan plan, std::span<const NodeId> nodes, const std::string& method) {
  for (const NodeId node : nodes) plan.nodes[node].methods += (plan.nodes[node].methods.empty() ? "" : " ") + method;
  return plan;
}

bool IsFaster(TimedPlan& trial, TimedPlan& plain) {
  for (int round = 0; round < 3 * kMethodRounds; ++round) {
    trial.TimeFor(0);
    plain.TimeFor(0);
  }
  return trial.seconds() < plain.seconds() * (1 - kLeastModelGain);
}

}  // namespace

Plan ChooseMethods(const TuningSubject& subject, const Graph& graph, const DeviceInfo& device, Plan plan,
                   double deadline) {
  std::vector<NodeId> nodes;
  for (NodeId node = 0; node < std::ssize(plan.nodes); ++node) {
    if (plan.nodes[node].device == device.name) nodes.push_back(node);
  }
  TimedPlan plain(subject, plan);
  plain.RunAfresh({});
  const double start = Now();
  plain.RunAfresh({});
  // A trial costs two plans' rounds, and time must remain for the last comparison, which is three times as long.
  const double reserve = (Now() - start) * 8 * kMethodRounds;

  std::optional<TimedPlan> improved;
  for (const std::string& method : device.methods) {
    if (Now() + reserve > deadline) break;
    TimedPlan& best = improved ? *improved : plain;
    TimedPlan trial(subject, WithMethod(best.plan(), nodes, method));
    trial.RunAfresh({});
    const std::vector<NodeId> faster = FindFasterNodes(graph, device.name, nodes, best, trial);
    if (!faster.empty()) improved.emplace(subject, WithMethod(best.plan(), faster, method)).RunAfresh({});
  }
  return improved && IsFaster(*improved, plain) ? improved->plan() : plan;
}

}  // namespace triga
