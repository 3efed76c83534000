#pragma once

#include <set>
#include <string>

#include "ir/graph.h"

namespace triga {

/// The application's operators that `graph` and its bodies use.
std::set<std::string> CustomOpsOf(const Graph& graph);

}  // namespace triga
