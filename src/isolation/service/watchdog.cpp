#include "isolation/service/watchdog.h"

#include <algorithm>

#include "base/clock.h"
#include "isolation/host_settings.h"

namespace triga::isolation {

Watchdog::Watch::Watch(Watchdog& watchdog, double seconds)
    : watchdog_(watchdog), due_(Now() + seconds + Deadlines::kGraceSeconds) {
  const std::lock_guard lock(watchdog_.mutex_);
  watchdog_.watches_.push_back(this);
}

Watchdog::Watch::~Watch() {
  const std::lock_guard lock(watchdog_.mutex_);
  std::erase(watchdog_.watches_, this);
}

bool Watchdog::AnyOverdue() {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(watches_, [now = Now()](const Watch* watch) { return now > watch->due_; });
}

}  // namespace triga::isolation
