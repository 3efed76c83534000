#pragma once

#include "ir/graph.h"

namespace triga {

/// Gives each activation of a float convolution or product a node of its own, unless it is a clamp. Other runtimes'
/// integer kernels end in nothing but a clamp, so the tensor in between must be there to be quantized.
void SeparateActivations(Graph& graph);

}  // namespace triga
