#pragma once

#include "device/plugin/device.h"

namespace triga::plugin {

/// Compiles `region` unless it was saved, and loads it unless `device` stands for another machine's chip.
std::unique_ptr<PreparedRegion> PrepareRegion(Device& device, std::shared_ptr<const Graph> region,
                                              const PrepareOptions& options);

}  // namespace triga::plugin
