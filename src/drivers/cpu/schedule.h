#pragma once

#include "drivers/cpu/layer.h"

namespace triga::cpu {

/// A layer of a stack, as far as the order of their lines goes.
struct Member {
  /// The output of an earlier member.
  struct Source {
    size_t member;
    WindowAxis window;
  };

  int64_t lines = 0;
  int64_t granule = 1;
  std::vector<Source> sources;
};

/// In which order a stack's members compute which lines, for one part of the last member's output.
struct Schedule {
  struct Turn {
    size_t member;
    Interval lines;
    int64_t first_needed;  ///< Of the member's lines. Those before it have had their last reader.
  };

  /// In bands of `band_lines`. Every member but the last must be a source of a later one.
  Schedule(std::span<const Member> members, Interval part, int64_t band_lines);

  std::vector<Turn> turns;
  std::vector<Interval> computed;  ///< By member: all the lines of its turns.
  Ints most_kept;                  ///< By member: the most lines that it holds at once.
};

}  // namespace triga::cpu
