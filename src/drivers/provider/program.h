#pragma once

#include <string>

#include "base/blob.h"
#include "triga/driver.h"

// What a package or the cache holds for a region: a header, and the ONNX model around the vendor's binary.
//
// Vendors' loaders trust their input, and do not know what it was compiled from. So the header ties the model to its
// region and its chip, and has a checksum.
namespace triga::provider {

/// Everything about a node but its names and the values of its large constants, which `load` and `supports` lack.
uint64_t Fingerprint(const triga_driver_graph& graph, const triga_driver_node& node);

std::string ProgramHeader(const triga_driver_graph& region, const std::string& hardware, Bytes model);

/// The model in the region's program. Throws kDevice if that is damaged, or was made for something else.
Bytes ModelInProgram(const triga_driver_region& region, const std::string& hardware);

}  // namespace triga::provider
