#pragma once

#include <memory>

#include "ir/graph.h"

namespace triga {

/// Whether a constant is a weight, rather than something that shapes or a driver's support may depend on.
bool IsLargeConstant(size_t bytes);

/// Stands for `size` bytes that were left out. Reading it throws kDevice.
Blob WithheldConstant(size_t size);

/// A region with its large constants withheld, so that keeping it does not keep the weights in memory.
std::shared_ptr<const Graph> OutlineOf(const Graph& region);

}  // namespace triga
