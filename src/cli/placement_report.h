#pragma once

#include "cli/support/json.h"
#include "cli/support/table.h"
#include "runtime/session.h"

namespace triga::cli {

/// What runs where, and why.
Table PlacementTable(std::span<const PlacedRegion> placement);
Json PlacementJson(std::span<const PlacedRegion> placement);

}  // namespace triga::cli
