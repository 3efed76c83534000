#pragma once

#include "compiler/quantize/statistics.h"

namespace triga::quantize {

/// Cross-layer equalization. Rescales the channels of activations towards one range, through the weights of the layers
/// that write and read them, so that the graph computes what it did. Residual connections are followed.
///
/// Tensors keep their ids, and `statistics` are rescaled with them.
Gains Equalize(Graph& graph, Statistics& statistics);

}  // namespace triga::quantize
