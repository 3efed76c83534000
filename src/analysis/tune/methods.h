#pragma once

#include "analysis/tune/timed_plan.h"

namespace triga {

/// Tries each of the device's methods on all of its nodes at once, and keeps it for those that it made faster. So every
/// layer is timed among its neighbours, with the caches as a real run leaves them.
///
/// Gives `plan` with methods if the whole model is then faster, and otherwise as it was. `graph` has known shapes.
Plan ChooseMethods(const TuningSubject& subject, const Graph& graph, const DeviceInfo& device, Plan plan,
                   double deadline);

}  // namespace triga
