#include "drivers/rknn/cores.h"

#include <algorithm>

#include "triga/driver.h"

namespace triga::rknn {
namespace {

/// How many later runs of high priority may overtake one of `priority`.
uint64_t Patience(int32_t priority) {
  return priority >= TRIGA_DRIVER_PRIORITY_HIGH ? 0 : priority == TRIGA_DRIVER_PRIORITY_NORMAL ? 16 : 64;
}

}  // namespace

Cores::Loan::Loan(Cores& cores, std::span<const uint32_t> masks, size_t preferred, int32_t priority)
    : cores_(cores), masks_(masks), choice_(preferred % masks.size()) {
  std::unique_lock lock(cores_.mutex_);
  place_ = cores_.arrivals_++ + Patience(priority);
  cores_.queue_.insert(std::ranges::upper_bound(cores_.queue_, place_, {}, &Loan::place_), this);
  cores_.HandOut();
  cores_.handed_out_.wait(lock, [&] { return granted_; });
}

Cores::Loan::~Loan() {
  const std::lock_guard lock(cores_.mutex_);
  cores_.busy_ &= ~mask();
  cores_.HandOut();
}

bool Cores::Loan::Choose(uint32_t taken) {
  for (size_t tried = 0; tried < masks_.size(); ++tried, choice_ = (choice_ + 1) % masks_.size()) {
    if ((mask() & taken) == 0) return granted_ = true;
  }
  return false;
}

void Cores::HandOut() {
  // Cores that an earlier run waits for stay idle, or one that joins several might never have them all.
  uint32_t promised = 0;
  for (Loan* loan : queue_) {
    if (loan->Choose(busy_ | promised)) {
      busy_ |= loan->mask();
    } else {
      for (const uint32_t mask : loan->masks_) promised |= mask;
    }
  }
  if (std::erase_if(queue_, [](const Loan* loan) { return loan->granted_; }) > 0) handed_out_.notify_all();
}

}  // namespace triga::rknn
