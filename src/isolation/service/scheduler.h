#pragma once

#include <array>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "base/function_ref.h"
#include "device/driver.h"

namespace triga::isolation {

/// Shares a device's time among runs that compete for it, by start-time fair queueing.
///
/// Each priority of each process is a flow. Flows that all want the device get its time in the ratio 16 : 4 : 1 for
/// high, normal and low, so none starves; and a flow that has been idle goes next, whatever its priority.
class Scheduler {
 public:
  /// One process's use of the device so far, for each priority, in seconds divided by that priority's weight.
  using Usage = std::array<double, 3>;

  /// The right to run, until it is destroyed.
  class Turn {
   public:
    /// Waits until fewer than `slots` runs are under way and it is this flow's turn; with 0 slots, not at all.
    /// Meanwhile it calls `waiting` every few milliseconds, which may throw to give up.
    Turn(Scheduler& scheduler, int slots, Usage& usage, Priority priority, FunctionRef<void()> waiting);
    Turn(const Turn&) = delete;
    ~Turn();

   private:
    bool IsNext(int slots) const;

    Scheduler& scheduler_;
    double& used_;
    Priority priority_;
    double start_ = 0;
  };

 private:
  /// A client that calls in a loop has no run queued at the moment when its last one ends, so without a brief hold on
  /// its slot it would merely alternate with the others.
  struct Hold {
    const double* flow = nullptr;
    Priority priority = Priority::kLow;
    double used = 0;
    double until = 0;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<const Turn*> queue_;  ///< In order of arrival.
  int running_ = 0;
  double clock_ = 0;  ///< The usage of the latest flow to start a run.
  Hold hold_;
};

}  // namespace triga::isolation
