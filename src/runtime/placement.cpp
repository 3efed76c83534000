#include "runtime/placement.h"

#include <algorithm>

#include "base/error.h"
#include "runtime/islands.h"
#include "runtime/shape_arithmetic.h"

namespace triga {
namespace {

void RequireAllPlaced(const Graph& graph, std::span<const Device> devices, std::span<const NodePlace> places) {
  constexpr size_t kMostListed = 20;
  std::string lines;
  size_t count = 0;
  for (size_t node = 0; node < places.size(); ++node) {
    if (places[node].device == kNone && ++count <= kMostListed) {
      lines += fmt::format("\n  {} ({})", graph.nodes[node], places[node].reason);
    }
  }
  if (count == 0) return;
  if (count > kMostListed) lines += fmt::format("\n  and {} more", count - kMostListed);
  const bool has_host = std::ranges::any_of(devices, &Device::host);
  Unsupported("no allowed device can run {}{}:{}", count == 1 ? "this node" : "these nodes",
              has_host ? "" : "; add cpu to the devices to let it take over", lines);
}

/// Lets shape arithmetic go wherever its readers are, so that it never makes a region of its own.
void FloatShapeArithmetic(const Graph& graph, Support& support, std::vector<NodePlace>& places) {
  const std::vector<bool> arithmetic = FindShapeArithmetic(graph);
  std::vector<const NodePlace*> in_use;  // One node's place for each device that has real work.
  for (size_t node = 0; node < places.size(); ++node) {
    if (!arithmetic[node] && std::ranges::count(in_use, places[node].device, &NodePlace::device) == 0) {
      in_use.push_back(&places[node]);
    }
  }
  if (in_use.empty()) return;
  const NodePlace& least_preferred = *std::ranges::max(in_use, {}, &NodePlace::device);
  for (NodeId node = 0; node < std::ssize(places); ++node) {
    const auto accepts = [&](const NodePlace* place) { return support.Refusal(place->device, node).empty(); };
    if (arithmetic[node] && std::ranges::all_of(in_use, accepts)) {
      places[node] = {.device = least_preferred.device, .floating = true};
    }
  }
}

}  // namespace

NodePlace FirstThatAccepts(Support& support, std::span<const Device> devices, NodeId node) {
  std::vector<std::string> refusals;
  for (int device = 0; device < std::ssize(devices); ++device) {
    const std::string refusal = support.Refusal(device, node);
    if (refusal.empty()) return {.device = device, .reason = Join(refusals, "; ")};
    refusals.push_back(fmt::format("{}: {}", devices[device].info.name, refusal));
  }
  return {.reason = Join(refusals, "; ")};
}

std::vector<NodePlace> PlaceByPreference(const Graph& graph, const Environment& environment) {
  const std::span<const Device> devices = environment.devices;
  Support support(graph, devices, environment.options);
  std::vector<NodePlace> places;
  for (NodeId node = 0; node < std::ssize(graph.nodes); ++node) {
    places.push_back(FirstThatAccepts(support, devices, node));
  }
  RequireAllPlaced(graph, devices, places);
  DissolveIslands(graph, devices, support, places);
  FloatShapeArithmetic(graph, support, places);
  return places;
}

std::optional<std::vector<NodePlace>> PlaceByPlan(const Graph& graph, const Environment& environment,
                                                  const Plan& plan) {
  const std::span<const Device> devices = environment.devices;
  if (plan.nodes.size() != graph.nodes.size() || std::ranges::none_of(devices, &Device::host)) return std::nullopt;
  Support support(graph, devices, environment.options);
  std::vector<NodePlace> places;
  for (NodeId node = 0; node < std::ssize(graph.nodes); ++node) {
    const PlannedNode& planned = plan.nodes[node];
    const auto is_planned = [&](const Device& device) { return device.info.name == planned.device; };
    const auto device = static_cast<int>(std::ranges::find_if(devices, is_planned) - devices.begin());
    if (device == std::ssize(devices) || !support.Refusal(device, node).empty()) return std::nullopt;
    places.push_back(
        {.device = device, .region = planned.region, .reason = planned.reason, .methods = planned.methods});
  }
  FloatShapeArithmetic(graph, support, places);
  return places;
}

}  // namespace triga
