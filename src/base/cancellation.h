#pragma once

#include <atomic>
#include <cstdint>

namespace triga {

/// Lets another thread, or a deadline, end a run. Long work calls Check between its steps.
class Cancellation {
 public:
  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }

  /// `time` is on the clock of Now(); 0 means none.
  void SetDeadline(double time) { deadline_ = time; }
  double deadline() const { return deadline_; }

  /// Has Check ask `wants_stop` about ten times a second, for a caller that cannot use a second thread.
  void SetPoll(bool (*wants_stop)(void* context), void* context) {
    poll_ = wants_stop;
    poll_context_ = context;
  }

  /// Makes the caller the only one of a run's threads that asks.
  void PollOnThisThread();

  /// Forgets Cancel and the deadline, for another run.
  void Reset() {
    cancelled_.store(false, std::memory_order_relaxed);
    deadline_ = next_poll_ = 0;
  }

  /// Throws kCancelled once cancelled or past the deadline. Any of the run's threads may call it.
  void Check() const {
    if (cancelled_.load(std::memory_order_relaxed) || deadline_ != 0) CheckSlowly();
    if (poll_ != nullptr) Poll();
  }

 private:
  void CheckSlowly() const;
  void Poll() const;

  std::atomic<bool> cancelled_ = false;
  double deadline_ = 0;
  bool (*poll_)(void*) = nullptr;
  void* poll_context_ = nullptr;
  const void* polling_thread_ = nullptr;
  mutable uint32_t checks_ = 0;
  mutable double next_poll_ = 0;
};

}  // namespace triga
