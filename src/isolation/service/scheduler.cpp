#include "isolation/service/scheduler.h"

#include <algorithm>

#include "base/clock.h"

namespace triga::isolation {
namespace {

constexpr Scheduler::Usage kWeights = {1, 4, 16};
constexpr double kHoldSeconds = 500e-6;
constexpr double kPatienceSeconds = 5e-3;

}  // namespace

Scheduler::Turn::Turn(Scheduler& scheduler, int slots, Usage& usage, Priority priority, FunctionRef<void()> waiting)
    : scheduler_(scheduler), used_(usage[static_cast<size_t>(priority)]), priority_(priority) {
  std::unique_lock lock(scheduler_.mutex_);
  // Time spent idle earns no credit.
  used_ = std::max(used_, scheduler_.clock_);
  if (scheduler_.hold_.flow == &used_) scheduler_.hold_ = {};
  scheduler_.queue_.push_back(this);
  const auto leave_queue = [&] {
    std::erase(scheduler_.queue_, this);
    scheduler_.changed_.notify_all();
  };
  while (slots > 0 && !IsNext(slots)) {
    const double held = scheduler_.hold_.until - Now();
    const double seconds = held > -kHoldSeconds ? std::max(held, 0.0) + kHoldSeconds / 10 : kPatienceSeconds;
    scheduler_.changed_.wait_for(lock, std::chrono::duration<double>(seconds));
    lock.unlock();
    try {
      waiting();
    } catch (...) {
      lock.lock();
      leave_queue();
      throw;
    }
    lock.lock();
  }
  leave_queue();
  ++scheduler_.running_;
  scheduler_.clock_ = std::max(scheduler_.clock_, used_);
  start_ = Now();
}

bool Scheduler::Turn::IsNext(int slots) const {
  // A flow's runs that are queued together all pay for each one that ends, so they cannot crowd out another flow.
  const auto rank = [](const Turn* turn) { return turn->used_; };
  const Hold& hold = scheduler_.hold_;
  const bool held = hold.priority > priority_ && hold.used < used_ && Now() < hold.until;
  return scheduler_.running_ + (held ? 1 : 0) < slots && *std::ranges::min_element(scheduler_.queue_, {}, rank) == this;
}

Scheduler::Turn::~Turn() {
  const std::lock_guard lock(scheduler_.mutex_);
  const double now = Now();
  used_ += (now - start_) / kWeights[static_cast<size_t>(priority_)];
  --scheduler_.running_;
  scheduler_.hold_ = {&used_, priority_, used_, now + kHoldSeconds};
  scheduler_.changed_.notify_all();
}

}  // namespace triga::isolation
