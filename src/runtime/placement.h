#pragma once

#include <string>
#include <vector>

#include "runtime/device.h"

namespace triga {

/// Where one node is to run. Deciding this is all that a placement strategy does; Partition makes steps of it.
struct NodePlace {
  int device = kNone;  ///< An index into the list of devices.
  std::string reason;  ///< Why no device before that one; empty for the first.
  /// Set for shape arithmetic that every device in use accepts. It is repeated in each region that needs it, and
  /// `device` matters only where there is no other region to join.
  bool floating = false;
};

/// Gives each node the first of `devices` that accepts it. Throws kUnsupported with all the nodes that none does.
std::vector<NodePlace> PlaceByPreference(const Graph& graph, std::span<const Device> devices);

}  // namespace triga
