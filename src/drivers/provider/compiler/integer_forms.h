#pragma once

#include "ir/graph.h"

namespace triga::provider {

/// Rewrites the quantized nodes that ONNX would spell as several operators with floats in between. A vendor computes in
/// integers only an operator that stands alone between its conversions, and some chips have no floats at all.
void SpellForIntegerHardware(Graph& graph);

}  // namespace triga::provider
