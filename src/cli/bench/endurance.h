#pragma once

#include <string>
#include <vector>

#include "cli/bench/measurement.h"

namespace triga::cli {

struct NamedModel {
  std::string path;
  StartedModel started;
};

/// Runs all the models at once, each again and again on a thread of its own, and reports how they held up.
/// The first run that fails ends them all, and its error is thrown.
Result RunTogether(const std::vector<NamedModel>& models, double seconds);

}  // namespace triga::cli
