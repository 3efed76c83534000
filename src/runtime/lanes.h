#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "runtime/step.h"

namespace triga {

/// Which steps of a program may run at the same time. Those of one *lane* run in order, and a step waits for those that
/// write its inputs. A serial program has one lane, and a concurrent one has a lane for each device.
class Lanes {
 public:
  Lanes() = default;
  Lanes(const Graph& boundary, std::span<const std::unique_ptr<Step>> steps, bool concurrent);

  int count() const { return static_cast<int>(steps_of_.size()); }
  int LaneOf(int step) const { return lane_of_[step]; }
  const std::vector<int>& StepsOf(int lane) const { return steps_of_[lane]; }

  /// The last step of `lane` that is sure to have ended when `step` begins, or kNone.
  int LastBefore(int step, int lane) const { return last_before_[step][lane]; }
  bool EndsBefore(int earlier, int later) const { return earlier <= LastBefore(later, LaneOf(earlier)); }

 private:
  std::vector<int> lane_of_;
  std::vector<std::vector<int>> steps_of_;
  std::vector<std::vector<int>> last_before_;
};

/// Runs the lanes side by side, a thread for each. Any thread takes any step that is ready, so the caller alone would
/// finish them too.
class LaneRunner {
 public:
  explicit LaneRunner(const Lanes& lanes) : lanes_(lanes), progress_(lanes.count()), threads_(lanes.count()) {}

  /// Once a step throws no other begins, and the error is passed on when those under way have ended.
  void Run(FunctionRef<void(int step)> run_step);

 private:
  struct Progress {
    size_t ended = 0;
    int last_ended = kNone;
    bool busy = false;
  };

  int ReadyStep() const;
  void Work(FunctionRef<void(int step)> run_step);

  const Lanes& lanes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Progress> progress_;
  size_t unstarted_ = 0;
  std::exception_ptr error_;
  ThreadPool threads_;
};

}  // namespace triga
