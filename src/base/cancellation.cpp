#include "base/cancellation.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/interruption.h"

namespace triga {
namespace {

/// Its address tells threads apart.
thread_local char thread_mark = 0;

}  // namespace

void Cancellation::PollOnThisThread() { polling_thread_ = &thread_mark; }

void Cancellation::CheckSlowly() const {
  if (cancelled_.load(std::memory_order_relaxed)) Fail(ErrorCode::kCancelled, "the run was cancelled");
  if (Now() >= deadline_) Fail(ErrorCode::kCancelled, "the run passed its deadline");
  CheckInterruption();
}

void Cancellation::Poll() const {
  constexpr double kInterval = 0.1;
  constexpr uint32_t kChecksPerClockRead = 8;
  if (polling_thread_ != &thread_mark || ++checks_ % kChecksPerClockRead != 0) return;
  const double now = Now();
  if (now < next_poll_) return;
  const bool due = next_poll_ != 0;
  next_poll_ = now + kInterval;
  if (!due || !poll_(poll_context_)) return;
  // The answer is given once, but a driver's check cannot pass the error on, and leaves that to the next.
  const_cast<Cancellation*>(this)->Cancel();
  Fail(ErrorCode::kCancelled, "the run was interrupted");
}

}  // namespace triga
