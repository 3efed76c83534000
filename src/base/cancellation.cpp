#include "base/cancellation.h"

#include <chrono>

#include "base/error.h"

namespace triga {

double Now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void Cancellation::CheckSlowly() const {
  if (cancelled_.load(std::memory_order_relaxed)) Fail(ErrorCode::kCancelled, "the run was cancelled");
  if (Now() >= deadline_) Fail(ErrorCode::kCancelled, "the run passed its deadline");
}

}  // namespace triga
