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

/// Each pair of blocks that are in use at once costs time and memory to plan.
constexpr size_t kMostPlannedAtOnce = 256;

std::vector<size_t> ByBirth(std::span<const Lifetime> blocks) {
  std::vector<size_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](size_t a, size_t b) { return blocks[a].first < blocks[b].first; });
  return order;
}

size_t PeakLive(std::span<const Lifetime> blocks) {
  std::vector<std::pair<int, int64_t>> changes;
  for (const Lifetime& block : blocks) {
    changes.emplace_back(block.first, block.size);
    changes.emplace_back(block.last + 1, -static_cast<int64_t>(block.size));
  }
  std::sort(changes.begin(), changes.end());
  int64_t live = 0;
  int64_t peak = 0;
  for (const auto& [step, growth] : changes) peak = std::max(peak, live = CheckedAdd(live, growth));
  return peak;
}

/// Where too many blocks are in use at once, those that last longest. They share their memory with no other.
std::vector<bool> FindSetApart(std::span<const Lifetime> blocks) {
  std::vector<bool> apart(blocks.size());
  std::vector<size_t> live;
  for (const size_t born : ByBirth(blocks)) {
    std::erase_if(live, [&](size_t other) { return blocks[other].last < blocks[born].first; });
    live.push_back(born);
    if (live.size() <= kMostPlannedAtOnce) continue;
    const auto longest = std::ranges::max_element(live, {}, [&](size_t block) { return blocks[block].last; });
    apart[*longest] = true;
    live.erase(longest);
  }
  return apart;
}

class Planner {
 public:
  explicit Planner(std::span<const Lifetime> blocks)
      : blocks_(blocks), rivals_(blocks.size()), peak_live_(PeakLive(blocks)) {
    std::vector<size_t> live;
    for (const size_t born : ByBirth(blocks)) {
      std::erase_if(live, [&](size_t other) { return blocks[other].last < blocks[born].first; });
      for (const size_t other : live) {
        rivals_[born].push_back(other);
        rivals_[other].push_back(born);
      }
      live.push_back(born);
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
  std::span<const Lifetime> blocks_;
  std::vector<std::vector<size_t>> rivals_;  ///< For each block, those in use at the same time.
  size_t peak_live_ = 0;
};

ArenaPlan PlanTightly(std::span<const Lifetime> blocks) {
  constexpr int kMostRetries = 16;
  const Planner planner(blocks);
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

}  // namespace

ArenaPlan PlanArena(std::span<const Lifetime> blocks, size_t alignment) {
  std::vector<Lifetime> aligned(blocks.begin(), blocks.end());
  for (Lifetime& block : aligned)
    block.size = RoundUp(static_cast<int64_t>(block.size), static_cast<int64_t>(alignment));
  const std::vector<bool> apart = FindSetApart(aligned);
  std::vector<Lifetime> sharing;
  for (size_t block = 0; block < aligned.size(); ++block) {
    if (!apart[block]) sharing.push_back(aligned[block]);
  }
  const ArenaPlan tight = PlanTightly(sharing);
  ArenaPlan plan{.size = tight.size, .peak_live = PeakLive(aligned)};
  for (size_t block = 0, next = 0; block < aligned.size(); ++block) {
    plan.offsets.push_back(apart[block] ? plan.size : tight.offsets[next++]);
    if (apart[block])
      plan.size = CheckedAdd(static_cast<int64_t>(plan.size), static_cast<int64_t>(aligned[block].size));
  }
  return plan;
}

}  // namespace triga
