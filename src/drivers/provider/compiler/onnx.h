#pragma once

#include <string>

#include "drivers/provider/settings.h"

// What the vendor's compiler is given. A build without Triga's compiler has none of this.
namespace triga::provider {

/// The region as an ONNX model, whose ports hold the bytes of the region's own, in their order.
std::string RegionAsOnnx(const triga_driver_graph& region);

/// A model of that node alone, with stand-ins for its large constants. Its shapes must be known.
/// Throws if the node should not go to the vendor at all.
std::string NodeAsOnnx(const triga_driver_graph& graph, const triga_driver_node& node, const Settings& settings);

/// A model that every vendor takes.
std::string SimplestOnnx();

}  // namespace triga::provider
