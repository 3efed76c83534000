#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/aligned_bytes.h"

namespace triga {

/// A block of memory that is in use from step `first` to step `last`, both included.
struct Lifetime {
  size_t size = 0;
  int first = 0;
  int last = 0;
};

struct ArenaPlan {
  std::vector<size_t> offsets;  ///< One for each block.
  size_t size = 0;
  size_t peak_live = 0;  ///< The largest sum of blocks in use at once, which no plan can beat.
};

/// Places blocks in one arena so that those in use at the same step do not overlap.
ArenaPlan PlanArena(std::span<const Lifetime> blocks, size_t alignment = kAlignment);

}  // namespace triga
