#pragma once

#include "ir/graph.h"

namespace triga::cpu {

/// Splits nodes that no kernel takes whole into ones that kernels do take. A quantized or float16 node with no integer
/// kernel becomes conversions around a float32 node, and a bias or scale that cannot be fused becomes a node of its
/// own. Reads no constant.
Graph Decompose(Graph graph);

}  // namespace triga::cpu
