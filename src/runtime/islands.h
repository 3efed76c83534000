#pragma once

#include "runtime/placement.h"
#include "runtime/support.h"

namespace triga {

/// Gives the CPU those connected groups of an accelerator's nodes that are likely to cost more to hand over than they
/// save. Each accelerator keeps its largest group, and any with a pinned node.
void DissolveIslands(const Graph& graph, std::span<const Device> devices, Support& support,
                     std::span<NodePlace> places);

}  // namespace triga
