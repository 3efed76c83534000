#pragma once

#include <span>
#include <vector>

#include "cli/support/json.h"
#include "runtime/request.h"

namespace triga::cli {

struct ProfiledRun {
  double start = 0;  ///< On the clock of Now().
  double seconds = 0;
  std::vector<ProfileEntry> entries;
};

/// In Chrome's Trace Event Format: a track for the runs, and one for each device, where each call of its driver holds
/// the kernels that the driver reported. There must be a run, and time counts from the start of the first.
Json ChromeTrace(const std::string& model, std::span<const ProfiledRun> runs);

}  // namespace triga::cli
