#pragma once

#include <vector>

#include "runtime/lanes.h"

namespace triga {

/// Which tensors of a program share memory. Their sizes may be known only in a run, so each *slot* is a buffer of its
/// own that grows as needed, and tensors that are never alive together, however the lanes interleave, take turns in it.
struct SlotPlan {
  /// For each slot, the device that allocates it, or null for plain memory. Slot i holds output i and nothing else.
  std::vector<const Device*> allocators;
  /// For each tensor, its slot; kNone for an input or a constant.
  std::vector<int> slot_of;
};

SlotPlan PlanSlots(const Graph& boundary, std::span<const std::unique_ptr<Step>> steps, const Lanes& lanes);

}  // namespace triga
