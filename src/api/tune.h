#pragma once

#include "analysis/tune/tune.h"
#include "api/open.h"

// Tuned plans: making them, and finding them again.
namespace triga {

struct TuneSettings {
  double seconds = TuneOptions().seconds;
  std::string destination;  ///< A package to write with the plan in it; empty to keep the plan in the cache.
};

/// Tunes the model that was loaded from `source` for these options, and keeps the plan.
Tuning TuneModel(const std::string& source, LoadedModel loaded, const OpenOptions& options,
                 std::span<const TensorView> inputs, const TuneSettings& settings);

/// The plan that was tuned for this optimised model with these very devices and options: the cache's, or the package's.
std::optional<Plan> FindPlan(const LoadedModel& loaded, const Drivers& drivers, const OpenOptions& options);

}  // namespace triga
