#pragma once

#include "ir/graph.h"

namespace triga {

/// At most how many steps a node's reference loop takes beyond a few for each element that it reads or writes. It
/// keeps what is computed while a model opens from taking long. Infinite if the shapes do not bound it.
double ExtraReferenceSteps(const Graph& graph, const Node& node);

/// The most of those for which a node is computed while a model opens. They take about a tenth of a second.
inline constexpr double kMaxFoldedSteps = 1 << 25;

}  // namespace triga
