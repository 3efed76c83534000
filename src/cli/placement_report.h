#pragma once

#include "cli/support/json.h"
#include "cli/support/table.h"
#include "runtime/session.h"

namespace triga::cli {

/// The nodes' names in the user's model.
Json NamesJson(std::span<const Origin> nodes);

/// What runs where, and why.
Table PlacementTable(std::span<const PlacedRegion> placement);
Json PlacementJson(std::span<const PlacedRegion> placement);

}  // namespace triga::cli
