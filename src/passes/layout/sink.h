#pragma once

#include "ir/graph.h"

namespace triga::passes {

/// Moves Transposes towards the outputs, through every node that can work in another order of axes, until they cancel
/// or meet a node that cannot. It knows no particular layout, and never leaves more Transposes than it found.
void SinkTransposes(Graph& graph);

}  // namespace triga::passes
