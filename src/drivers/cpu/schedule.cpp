#include "drivers/cpu/schedule.h"

#include "drivers/cpu/layers/geometry.h"

namespace triga::cpu {
namespace {

constexpr Interval kNoLines{INT64_MAX, 0};
constexpr int64_t kNotStarted = -1;

/// What each member must hold for the last to compute `band`, given that each has come as far as `done`.
std::vector<Interval> NeededLines(std::span<const Member> members, Interval band, const Ints& done) {
  std::vector<Interval> needed(members.size(), kNoLines);
  needed.back() = band;
  for (size_t index = members.size(); index-- > 0;) {
    const Member& member = members[index];
    Interval& own = needed[index];
    own = {own.begin / member.granule * member.granule, std::min(member.lines, RoundUp(own.end, member.granule))};
    // A member with nothing to do in this band still holds on to the lines that it will read next.
    const int64_t next = done[index] == kNotStarted ? own.begin : done[index];
    for (const auto& [source, window] : member.sources) {
      const int64_t top = next * window.stride - window.before;
      const int64_t bottom = own.end > next ? top + Reach(window, own.end - next) : 0;
      needed[source] = {std::min(needed[source].begin, std::clamp<int64_t>(top, 0, window.input)),
                        std::max(needed[source].end, std::min(bottom, window.input))};
    }
  }
  return needed;
}

}  // namespace

Schedule::Schedule(std::span<const Member> members, Interval part, int64_t band_lines)
    : computed(members.size()), most_kept(members.size()) {
  Ints done(members.size(), kNotStarted);
  for (int64_t first = part.begin; first < part.end; first += band_lines) {
    const std::vector<Interval> needed = NeededLines(members, {first, std::min(part.end, first + band_lines)}, done);
    for (size_t member = 0; member < members.size(); ++member) {
      if (done[member] == kNotStarted) done[member] = computed[member].begin = needed[member].begin;
      const Interval lines{done[member], needed[member].end};
      if (lines.size() <= 0) continue;
      turns.push_back({member, lines, std::min(needed[member].begin, lines.begin)});
      most_kept[member] = std::max(most_kept[member], lines.end - turns.back().first_needed);
      done[member] = computed[member].end = lines.end;
    }
  }
}

}  // namespace triga::cpu
