#pragma once

#include "base/error.h"
#include "runtime/session.h"

namespace triga {

/// Throws kDevice if a device has failed, though another finished its work: the results would not be its own.
inline void RequireNoFailover(const Session& session) {
  for (const PlacedRegion& region : session.Placement()) {
    if (region.failed_over) Fail(ErrorCode::kDevice, "{}", region.reason);
  }
}

}  // namespace triga
