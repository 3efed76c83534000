#include "base/arena_plan.h"

#include <algorithm>
#include <numeric>

#include "base/checked.h"
#include "base/rounding.h"

namespace triga {
namespace {

struct Extent {
  size_t begin;
  size_t end;
};

/// The lowest offset at which `size` bytes miss all of `taken`.
size_t LowestGap(std::vector<Extent>& taken, size_t size) {
  std::sort(taken.begin(), taken.end(), [](const Extent& a, const Extent& b) { return a.begin < b.begin; });
  size_t offset = 0;
  for (const Extent& extent : taken) {
    if (extent.begin >= offset + size) break;
    offset = std::max(offset, extent.end);
  }
  return offset;
}

class Planner {
 public:
  Planner(std::span<const Lifetime> blocks, size_t alignment) : blocks_(blocks.begin(), blocks.end()) {
    std::vector<size_t> by_birth(blocks.size());
    std::iota(by_birth.begin(), by_birth.end(), 0);
    std::stable_sort(by_birth.begin(), by_birth.end(),
                     [&](size_t a, size_t b) { return blocks[a].first < blocks[b].first; });
    rivals_.resize(blocks.size());
    std::vector<size_t> live;
    for (const size_t born : by_birth) {
      blocks_[born].size = RoundUp(static_cast<int64_t>(blocks[born].size), static_cast<int64_t>(alignment));
      std::erase_if(live, [&](size_t other) { return blocks[other].last < blocks[born].first; });
      auto live_bytes = static_cast<int64_t>(blocks_[born].size);
      for (const size_t other : live) {
        rivals_[born].push_back(other);
        rivals_[other].push_back(born);
        live_bytes = CheckedAdd(live_bytes, static_cast<int64_t>(blocks_[other].size));
      }
      live.push_back(born);
      peak_live_ = std::max<size_t>(peak_live_, live_bytes);
    }
  }

  /// Gives each block, in this order, the lowest offset that is free for its whole life.
  ArenaPlan Place(std::span<const size_t> order) const {
    ArenaPlan plan{.offsets = std::vector<size_t>(blocks_.size()), .peak_live = peak_live_};
    std::vector<bool> placed(blocks_.size());
    std::vector<Extent> taken;
    for (const size_t block : order) {
      taken.clear();
      for (const size_t rival : rivals_[block]) {
        if (placed[rival]) taken.push_back({plan.offsets[rival], plan.offsets[rival] + blocks_[rival].size});
      }
      plan.offsets[block] = LowestGap(taken, blocks_[block].size);
      plan.size = std::max(plan.size, plan.offsets[block] + blocks_[block].size);
      placed[block] = true;
    }
    return plan;
  }

 private:
  std::vector<Lifetime> blocks_;
  std::vector<std::vector<size_t>> rivals_;  ///< For each block, those in use at the same time.
  size_t peak_live_ = 0;
};

}  // namespace

ArenaPlan PlanArena(std::span<const Lifetime> blocks, size_t alignment) {
  constexpr int kMostRetries = 16;
  const Planner planner(blocks, alignment);
  std::vector<size_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return blocks[a].size > blocks[b].size; });

  // Largest first is nearly always tight. When it is not, the blocks that stuck out get the first choice next time.
  ArenaPlan latest = planner.Place(order);
  ArenaPlan best = latest;
  for (int retry = 0; retry < kMostRetries && best.size > best.peak_live + best.peak_live / 32; ++retry) {
    std::stable_partition(order.begin(), order.end(),
                          [&](size_t block) { return latest.offsets[block] + blocks[block].size > latest.peak_live; });
    latest = planner.Place(order);
    if (latest.size < best.size) best = latest;
  }
  return best;
}

}  // namespace triga
