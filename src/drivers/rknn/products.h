#pragma once

#include "drivers/rknn/device.h"

namespace triga::rknn {

/// Loads a region that has no program, and so only what FindProductSites covers. Throws kDevice for any other node.
std::unique_ptr<LoadedRegion> LoadProducts(const Device& device, const triga_driver_region& region);

}  // namespace triga::rknn
