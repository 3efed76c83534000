#include "runtime/support.h"

#include <algorithm>

#include "base/error.h"
#include "base/letter_case.h"
#include "ir/attributes.h"
#include "ir/ops/movement.h"
#include "ir/ops/precompiled.h"
#include "runtime/chip_extras.h"

namespace triga {
namespace {

bool OnlyMoves(const Node& node) { return node.op.traits().reads == Reads::kElements; }

/// A Transpose that changes the layout goes by the name of the node that it serves, which the device may well have
/// accepted.
std::string Explained(const std::string& refusal, const Node& node) {
  const bool added =
      node.op.Is<Transpose>() && !node.origins.empty() && LowerCase(node.origins.front().type) != "transpose";
  return added && !refusal.empty() ? refusal + ", for a Transpose that Triga added" : refusal;
}

bool HasDevice(std::span<const Device> devices, const std::string& name) {
  return std::ranges::any_of(devices, [&](const Device& device) { return device.info.name == name; });
}

}  // namespace

bool HasNodeCalled(const Graph& graph, const std::string& name) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    return std::ranges::any_of(node.origins,
                               [&](const Origin& origin) { return origin.name == name || origin.type == name; }) ||
           std::ranges::any_of(BodiesOf(node.op), [&](const auto& body) { return HasNodeCalled(*body, name); });
  });
}

Support::Support(const Graph& graph, std::span<const Device> devices, const SessionOptions& options)
    : graph_(graph), devices_(devices), options_(options), answers_(devices.size()) {
  for (const Node& node : graph.nodes) {
    if (options_.pins.empty() || OnlyMoves(node)) continue;
    for (const Origin& origin : node.origins) computing_.insert(origin.name);
  }
}

std::string Support::Refusal(int device, NodeId node) {
  if (const std::string* pin = PinOf(node); pin && *pin != devices_[device].info.name) return "pinned to " + *pin;
  const Op& op = graph_.nodes[node].op;
  if (const auto* program = op.As<Precompiled>(); program && !devices_[device].info.name.starts_with(program->device)) {
    return fmt::format("it is a program for {}", program->device);
  }
  if (!op.dynamic()) return Explained(Answers(device)[node], graph_.nodes[node]);
  if (devices_[device].host()) return {};
  // Choosing a branch or counting turns is not computing, so it needs no permission to fall back.
  if (!BodiesOf(op).empty() && std::ranges::none_of(devices_, &Device::host)) return {};
  return fmt::format("{} runs only on the CPU", op.name());
}

const std::string* Support::PinOf(NodeId node) const {
  // A node's name counts for more than its type.
  for (const auto selector : {&Origin::name, &Origin::type}) {
    for (const Origin& origin : graph_.nodes[node].origins) {
      // The Transposes and Reshapes that a reader puts around a node are not what the user pinned.
      if (OnlyMoves(graph_.nodes[node]) && computing_.contains(origin.name)) continue;
      const auto pin = options_.pins.find(origin.*selector);
      if (pin != options_.pins.end() && HasDevice(devices_, pin->second)) return &pin->second;
    }
  }
  return nullptr;
}

const std::vector<std::string>& Support::Answers(int device) {
  if (answers_[device]) return *answers_[device];
  try {
    return answers_[device].emplace(
        RefusalsWithExtras(options_, *devices_[device].driver, devices_[device].info, graph_));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDevice) throw;
    return answers_[device].emplace(graph_.nodes.size(), error.what());
  }
}

void RequireValidPins(const Graph& graph, std::span<const Device> devices, const Pins& pins) {
  for (const auto& [name, device] : pins) {
    if (!HasDevice(devices, device))
      InvalidArgument("\"{}\" is pinned to {}, which is not among the devices", name, device);
    if (!HasNodeCalled(graph, name)) {
      InvalidArgument("\"{}\" is pinned, but no node that runs has that name or operator type", name);
    }
  }
}

}  // namespace triga
