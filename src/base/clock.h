#pragma once

namespace triga {

/// Seconds on a clock that never goes back.
double Now();

}  // namespace triga
