#pragma once

#include <atomic>
#include <cstdint>

namespace triga {

/// Seconds on a clock that never goes back.
double Now();

/// Lets another thread, or a deadline, end a run. Long work calls Check between its steps.
class Cancellation {
 public:
  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }

  /// `time` is on the clock of Now(); 0 means none.
  void SetDeadline(double time) { deadline_ = time; }
  double deadline() const { return deadline_; }

  /// Throws kCancelled once cancelled or past the deadline.
  void Check() const {
    if (cancelled_.load(std::memory_order_relaxed) || deadline_ != 0) CheckSlowly();
  }

 private:
  void CheckSlowly() const;

  std::atomic<bool> cancelled_ = false;
  double deadline_ = 0;
};

}  // namespace triga
