#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace triga::os {

/// Some of a machine's processors, and what Linux says of their kinds.
struct Cores {
  /// Those that the calling thread may run on.
  static Cores Allowed();

  /// All but those that are much slower than the fastest. All, if Linux does not tell the speed of each.
  Cores Fast() const;

  /// The second-level cache that the first of them has to itself, or 0 if it shares one or Linux does not tell.
  int64_t OwnCacheBytes() const;

  /// Keeps the calling thread on them, if the system permits.
  void ConfineThisThread() const;

  int count() const { return static_cast<int>(numbers.size()); }

  std::vector<int> numbers;  ///< Never empty.
  std::string folder = "/sys/devices/system/cpu";
};

/// How many threads a run has unless the user says: one for each fast core.
inline int DefaultThreads() { return Cores::Allowed().Fast().count(); }

/// The most that the user may say.
inline constexpr int kMostThreads = 1024;

}  // namespace triga::os
