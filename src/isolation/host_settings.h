#pragma once

#include <cstdint>
#include <limits>

#include "device/driver.h"

namespace triga::isolation {

/// How long a driver may take over one call before it counts as hung.
struct Deadlines {
  /// For a device that is emulated, a run may take as long as compiling.
  static constexpr double kDefaultRunSeconds = 10;
  static constexpr double kDefaultCompileSeconds = 300;
  /// The time in which a shared host lets a late driver notice that it was cancelled, before ending itself.
  static constexpr double kGraceSeconds = 1;

  /// Starting a process, opening a device or freeing memory is not held to a deadline that is meant for short runs.
  double other() const { return run > kDefaultRunSeconds ? run : kDefaultRunSeconds; }

  /// With the default in place of each 0.
  Deadlines OrDefaults(bool emulated) const {
    const double long_call = compile > 0 ? compile : kDefaultCompileSeconds;
    return {run > 0 ? run : emulated ? long_call : kDefaultRunSeconds, long_call};
  }

  double run = 0;
  double compile = 0;  ///< Also for saying what is supported, and for binding.
};

/// What each process may hold in a host at once.
struct Quotas {
  static constexpr uint64_t kUnlimited = std::numeric_limits<int64_t>::max();

  uint64_t memory_bytes = kUnlimited;  ///< Weights, programs, buffers and scratch.
  uint64_t objects = kUnlimited;       ///< Regions, bindings and buffers.
  uint64_t threads = kUnlimited;       ///< Lanes, and the threads that a built-in driver computes with.
  uint64_t connections_per_user = kUnlimited;
};

/// How one driver is hosted. A *host* is a `trigad` process that has loaded one driver.
struct HostSettings {
  std::string driver;   ///< "example", "cpu".
  std::string library;  ///< Empty for a driver that is built in.

  // The rest is for a host that serves other applications than the one that started it.
  bool shared = false;
  DriverOptions options;
  std::vector<std::string> client_options;  ///< The keys that a client may set for itself.
  Deadlines deadlines;
  int concurrency = 0;  ///< In place of the device's own figure, unless 0.
  Quotas quotas;
};

}  // namespace triga::isolation
