#pragma once

#include "drivers/rknn/device.h"

namespace triga::rknn {

/// Loads a program that the host compiled. Throws kDevice, with the cause and the remedy, if it cannot run here.
std::unique_ptr<LoadedRegion> LoadModel(triga_driver_call& call, const Device& device,
                                        const triga_driver_region& region);

}  // namespace triga::rknn
