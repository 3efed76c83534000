#pragma once

#include "ir/graph.h"

namespace triga {

/// Rewrites a graph, bodies included, into a faster one with the same inputs and outputs. Suits every device.
void Optimize(Graph& graph);

}  // namespace triga
