#pragma once

#include <vector>

#include "ir/graph.h"

namespace triga {

/// For each node, whether it computes a few numbers from nothing but shapes and small constants. Such a node costs
/// nothing in a steady run, since its result is the same for the same input shapes.
std::vector<bool> FindShapeArithmetic(const Graph& graph);

}  // namespace triga
