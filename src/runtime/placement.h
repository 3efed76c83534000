#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/device.h"
#include "runtime/support.h"

namespace triga {

/// Where one node is to run. Deciding this is all that a placement strategy does; Partition makes steps of it.
struct NodePlace {
  int device = kNone;  ///< An index into the list of devices.
  int region = 0;      ///< As in a plan.
  std::string reason;  ///< Why there; empty if that is the preferred device.
  /// Set for shape arithmetic that every device in use accepts. It is repeated in each region that needs it, and
  /// `device` matters only where there is no other region to join.
  bool floating = false;
  std::string methods;  ///< As in a plan.
};

/// The reason is the refusal of each device before it. If all refuse, the device is kNone.
NodePlace FirstThatAccepts(Support& support, std::span<const Device> devices, NodeId node);

/// Gives each node the first of the devices that accepts it, and leaves no tiny islands.
/// Throws kUnsupported with all the nodes that none accepts.
std::vector<NodePlace> PlaceByPreference(const Graph& graph, const Environment& environment);

/// Nothing if the plan is for another graph, or gives a node to a device that is absent or refuses it.
std::optional<std::vector<NodePlace>> PlaceByPlan(const Graph& graph, const Environment& environment, const Plan& plan);

}  // namespace triga
