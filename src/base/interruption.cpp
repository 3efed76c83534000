#include "base/interruption.h"

#include <limits>
#include <utility>

#include "base/clock.h"
#include "base/error.h"

namespace triga {
namespace {

constexpr double kSecondsBetweenPolls = 0.1;

class Interruptible;
thread_local Interruptible* interruptible = nullptr;

/// This thread's innermost RunInterruptibly.
class Interruptible {
 public:
  explicit Interruptible(PollCallback poll) : poll_(poll), outer_(std::exchange(interruptible, this)) {
    cancellation_.SetDeadline(std::numeric_limits<double>::infinity());
  }
  Interruptible(const Interruptible&) = delete;
  ~Interruptible() { interruptible = outer_; }

  const Cancellation& cancellation() const { return cancellation_; }

  void Ask() {
    if (stopped_ || Now() < next_poll_) return;
    next_poll_ = Now() + kSecondsBetweenPolls;
    stopped_ = poll_.wants_stop(poll_.context);
    // A run's other threads cannot ask.
    if (stopped_) cancellation_.Cancel();
  }

  void ThrowIfStopped() const {
    if (stopped_) Fail(ErrorCode::kCancelled, "the work was interrupted");
  }

 private:
  PollCallback poll_;
  Interruptible* outer_;
  Cancellation cancellation_;
  double next_poll_ = 0;
  bool stopped_ = false;
};

}  // namespace

void RunInterruptibly(PollCallback poll, FunctionRef<void()> work) {
  if (poll.wants_stop == nullptr) return work();
  Interruptible scope(poll);
  try {
    work();
  } catch (const Error&) {
    scope.ThrowIfStopped();
    throw;
  }
  scope.ThrowIfStopped();
}

void CheckInterruption() {
  if (interruptible == nullptr) return;
  interruptible->Ask();
  interruptible->ThrowIfStopped();
}

const Cancellation& ThreadCancellation() {
  static const Cancellation kNever;
  return interruptible != nullptr ? interruptible->cancellation() : kNever;
}

}  // namespace triga
