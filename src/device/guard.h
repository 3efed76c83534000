#pragma once

#include "device/driver.h"

namespace triga {

/// `driver` behind checks of all that its interface takes on trust, for callers that cannot be trusted: that a region
/// is one and has no refused node, that inputs fit it, and that each tensor lies within its buffer. What fails a check
/// throws kInvalidModel, kInvalidArgument or kUnsupported, and never reaches `driver`.
std::unique_ptr<Driver> Guard(std::shared_ptr<const Driver> driver);

}  // namespace triga
