#pragma once

#include "drivers/cpu/lowering.h"

namespace triga::cpu {

/// One layer for element-wise nodes, in order, of which only the last one's output is needed.
std::unique_ptr<Layer> MakeChain(const Graph& graph, const std::vector<const Node*>& nodes);

/// False only if the two shapes are known to differ.
bool MayBeEqual(const Shape& a, const Shape& b);

}  // namespace triga::cpu
