#pragma once

#include "ir/block_weights.h"

namespace triga::quantize {

/// Stores the weights of matrix products, and tables of embeddings, in blocks. Throws kInvalidArgument if the graph has
/// no such weights.
void QuantizeWeightBlocks(Graph& graph, BlockFormat format);

}  // namespace triga::quantize
