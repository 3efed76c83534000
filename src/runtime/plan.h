#pragma once

#include <optional>
#include <string>
#include <vector>

namespace triga {

struct PlannedNode {
  bool operator==(const PlannedNode&) const = default;

  std::string device;
  int region = 0;  ///< Nodes share a region only if this is equal, and lower numbers run first.
  std::string reason;
  std::string methods;  ///< As in PrepareOptions.
};

/// A placement that was found by measuring, for one graph on one set of devices.
struct Plan {
  std::vector<PlannedNode> nodes;  ///< One for each of the graph's.
  bool concurrent = false;         ///< Whether devices run their regions at the same time.
};

/// As the cache and packages hold it; docs/placement.md has the form.
std::string EncodePlan(const Plan& plan);

/// Nothing if the text is not a plan of a form that this release knows.
std::optional<Plan> DecodePlan(std::string_view text);

}  // namespace triga
