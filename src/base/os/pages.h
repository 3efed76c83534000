#pragma once

#include <cstddef>
#include <span>

namespace triga::os {

/// Asks for huge pages where whole ones fit in `memory`: fewer faults when it is filled, fewer TLB misses later.
void PreferHugePages(std::span<std::byte> memory);

/// Drops the whole pages of a read-only file mapping from the resident set. They come back when read.
void DropMappedPages(std::span<const std::byte> mapping);

}  // namespace triga::os
