#pragma once

namespace triga::os {

/// Whether this process can see the device file of a GPU. It costs microseconds, where asking a GPU's library can take
/// longer than opening a model.
bool HasGpu();

}  // namespace triga::os
