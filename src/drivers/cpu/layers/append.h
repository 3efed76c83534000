#pragma once

#include "device/driver.h"

namespace triga::cpu {

/// The region's inputs that an Append or a Concat extends into an output, where nothing but attention reads the result.
/// Those two layers are the only ones that heed a Location's room.
std::vector<Growth> FindGrowths(const Graph& graph);

}  // namespace triga::cpu
