#include "runtime/slot_plan.h"

#include <algorithm>
#include <cmath>

#include "runtime/workload.h"

namespace triga {
namespace {

struct Usage {
  std::vector<int> steps;  ///< That write or read it.
  const Device* allocator = nullptr;
};

/// An accelerator allocates what it touches, since the CPU can reach its memory but not the other way round.
std::vector<Usage> FindUsage(const Graph& boundary, std::span<const std::unique_ptr<Step>> steps) {
  std::vector<Usage> usage(boundary.tensors.size());
  for (int index = 0; index < std::ssize(steps); ++index) {
    const Step& step = *steps[index];
    for (const auto* tensors : {&step.inputs, &step.outputs}) {
      for (const TensorId id : *tensors) {
        if (id == kNone) continue;
        usage[id].steps.push_back(index);
        if (usage[id].allocator == nullptr || usage[id].allocator->host()) usage[id].allocator = &step.device();
      }
    }
  }
  return usage;
}

/// A slot that tensors take turns in.
struct SharedSlot {
  int index = kNone;
  const Device* allocator = nullptr;
  const Usage* tenant = nullptr;
  double bytes = 0;
};

/// The slot nearest in size among those of `allocator` that are free at `step`, or null.
SharedSlot* FindFree(std::vector<SharedSlot>& slots, const Device* allocator, const Lanes& lanes, int step,
                     double bytes) {
  const auto has_ended = [&](int other) { return lanes.EndsBefore(other, step); };
  SharedSlot* best = nullptr;
  for (SharedSlot& slot : slots) {
    if (slot.allocator != allocator || !std::ranges::all_of(slot.tenant->steps, has_ended)) continue;
    if (best == nullptr || std::abs(slot.bytes - bytes) < std::abs(best->bytes - bytes)) best = &slot;
  }
  return best;
}

}  // namespace

SlotPlan PlanSlots(const Graph& boundary, std::span<const std::unique_ptr<Step>> steps, const Lanes& lanes) {
  const std::vector<Usage> usage = FindUsage(boundary, steps);
  SlotPlan plan{.slot_of = std::vector<int>(boundary.tensors.size(), kNone)};
  for (const TensorId output : boundary.outputs) plan.allocators.push_back(usage[output].allocator);

  std::vector<SharedSlot> shared;
  for (int step = 0; step < std::ssize(steps); ++step) {
    for (const TensorId id : steps[step]->outputs) {
      if (const auto output = std::ranges::find(boundary.outputs, id); output != boundary.outputs.end()) {
        plan.slot_of[id] = static_cast<int>(output - boundary.outputs.begin());
        continue;
      }
      const double bytes = GuessBytes(boundary[id]);
      SharedSlot* slot = FindFree(shared, usage[id].allocator, lanes, step, bytes);
      if (slot == nullptr) {
        slot = &shared.emplace_back(SharedSlot{static_cast<int>(plan.allocators.size()), usage[id].allocator});
        plan.allocators.push_back(usage[id].allocator);
      }
      slot->tenant = &usage[id];
      slot->bytes = std::max(slot->bytes, bytes);
      plan.slot_of[id] = slot->index;
    }
  }
  return plan;
}

}  // namespace triga
