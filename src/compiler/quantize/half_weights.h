#pragma once

#include "ir/graph.h"

namespace triga::quantize {

/// Stores the float32 weights and embedding tables of a graph as float16, except any with a value that would overflow.
/// The graph still computes in float32.
void HalveWeights(Graph& graph);

}  // namespace triga::quantize
