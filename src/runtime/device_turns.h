#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <vector>

#include "runtime/device.h"

namespace triga {

/// How many regions a device should run at once, or 0 for any number. The session's threads all work on one.
inline int RunsAtOnce(const Device& device) { return device.host() ? 1 : device.info.concurrency; }

/// Shares devices between requests. None gets more than RunsAtOnce, and the oldest request that waits goes first.
class DeviceTurns {
 public:
  /// A request's place in line. Without `turns` it never waits.
  struct Ticket {
    DeviceTurns* turns = nullptr;
    uint64_t number = 0;  ///< Lower is older.
  };

  /// Waits for room on a device, and holds it. Whoever has a turn must not wait for another.
  class Turn {
   public:
    Turn(const Ticket& ticket, const Device& device);
    Turn(const Turn&) = delete;
    ~Turn();

   private:
    DeviceTurns* turns_;
    const Device& device_;
  };

 private:
  struct Queue {
    int running = 0;
    std::vector<uint64_t> waiting;
    std::condition_variable changed;
  };

  std::mutex mutex_;
  std::map<const Device*, Queue> queues_;
};

}  // namespace triga
