#pragma once

#include <cstdint>

namespace triga::os {

/// The memory that this process and its children occupy, after the allocator has given back what is free.
int64_t ResidentBytes();

}  // namespace triga::os
