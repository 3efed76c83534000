#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/device.h"

namespace triga {

/// Which devices may have each node of one graph: their own answers, the package's findings and the user's pins.
/// A device is asked only once its answer matters.
class Support {
 public:
  Support(const Graph& graph, std::span<const Device> devices, const SessionOptions& options);

  /// Why `device` cannot have `node`, or an empty string.
  std::string Refusal(int device, NodeId node);

  /// The name of the device that the node is pinned to, or null. A pin to a device that is not here, as when that
  /// device has failed, does not count.
  const std::string* PinOf(NodeId node) const;

 private:
  const std::vector<std::string>& Answers(int device);

  const Graph& graph_;
  std::span<const Device> devices_;
  const SessionOptions& options_;
  std::set<std::string_view> computing_;  ///< The user's nodes that do more than move elements.
  std::vector<std::optional<std::vector<std::string>>> answers_;
};

/// Whether a node of the graph, or of a body in it, has that name or operator type in the user's model.
bool HasNodeCalled(const Graph& graph, const std::string& name);

/// Throws kInvalidArgument for a pin that names no node or operator type of the graph, or a device that is not allowed.
void RequireValidPins(const Graph& graph, std::span<const Device> devices, const Pins& pins);

}  // namespace triga
