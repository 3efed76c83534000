#pragma once

#include "ir/graph.h"

namespace triga::passes {

/// Removes the nodes on which no output depends. Tensors keep their ids.
void RemoveDeadNodes(Graph& graph);

/// Removes dead nodes, unused tensors and repeated origins. The remaining tensors get new ids.
void Compact(Graph& graph);

}  // namespace triga::passes
