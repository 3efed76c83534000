#include "runtime/placement.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "ir/attributes.h"
#include "runtime/shape_arithmetic.h"

namespace triga {
namespace {

/// Each device's answers for one graph. A device is asked only once its answer matters.
class Support {
 public:
  Support(const Graph& graph, std::span<const Device> devices)
      : graph_(graph), devices_(devices), answers_(devices.size()) {}

  /// Why `device` cannot have `node`, or an empty string.
  std::string Refusal(int device, NodeId node) {
    const Op& op = graph_.nodes[node].op;
    if (!op.dynamic()) return Answers(device)[node];
    if (devices_[device].host()) return {};
    // Choosing a branch or counting turns is not computing, so it needs no permission to fall back.
    if (!BodiesOf(op).empty() && std::ranges::none_of(devices_, &Device::host)) return {};
    return fmt::format("{} runs only on the CPU", op.name());
  }

 private:
  const std::vector<std::string>& Answers(int device) {
    if (!answers_[device]) answers_[device] = Ask(*devices_[device].driver);
    return *answers_[device];
  }

  std::vector<std::string> Ask(const Driver& driver) const {
    try {
      return driver.Refusals(graph_);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDevice) throw;
      return {graph_.nodes.size(), error.what()};
    }
  }

  const Graph& graph_;
  std::span<const Device> devices_;
  std::vector<std::optional<std::vector<std::string>>> answers_;
};

NodePlace FirstThatAccepts(Support& support, std::span<const Device> devices, NodeId node) {
  std::vector<std::string> refusals;
  for (int device = 0; device < std::ssize(devices); ++device) {
    const std::string refusal = support.Refusal(device, node);
    if (refusal.empty()) return {.device = device, .reason = Join(refusals, "; ")};
    refusals.push_back(fmt::format("{}: {}", devices[device].info.name, refusal));
  }
  return {.reason = Join(refusals, "; ")};
}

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

std::vector<NodePlace> PlaceByPreference(const Graph& graph, std::span<const Device> devices) {
  Support support(graph, devices);
  std::vector<NodePlace> places;
  for (NodeId node = 0; node < std::ssize(graph.nodes); ++node) {
    places.push_back(FirstThatAccepts(support, devices, node));
  }
  RequireAllPlaced(graph, devices, places);
  FloatShapeArithmetic(graph, support, places);
  return places;
}

}  // namespace triga
