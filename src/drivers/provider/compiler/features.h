#pragma once

#include <string>
#include <vector>

#include "ir/graph.h"

namespace triga::provider {

/// The words by which a device's settings can keep a node from its vendor, as docs/providers.md lists them.
std::vector<std::string> FeaturesOf(const Graph& graph, const Node& node);

}  // namespace triga::provider
