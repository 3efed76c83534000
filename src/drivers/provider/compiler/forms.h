#pragma once

#include "ir/graph.h"

namespace triga::provider {

/// Whether a quantized node ends with a clamp that saturating to its encoding does not already do.
bool ClampsWithinItsEncoding(const Graph& graph, Node node);

/// Rewrites nodes into forms that NPUs take, and get right. Above all, a vendor computes in integers only an ONNX
/// operator that stands alone between its conversions, and some chips have no floats at all.
void RewriteForVendors(Graph& graph);

}  // namespace triga::provider
