#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "cli/support/command.h"
#include "runtime/request.h"

namespace triga::cli {

/// The time and speed of each layer, over several profiled runs.
class ProfileReport {
 public:
  void AddRun(std::span<const ProfileEntry> entries);

  /// Appends the median of each layer, and the sum for each kind of kernel.
  void AddTo(Result& report) const;

 private:
  /// A kernel on some nodes. If a loop runs it again and again, the times of one run are summed.
  struct Layer {
    ProfileEntry entry;
    std::vector<double> seconds;  ///< One for each run.
    double operations = 0;        ///< Of all runs together.
  };

  std::vector<Layer> layers_;  ///< In the order in which they first ran.
  std::map<std::string, size_t> layer_by_key_;
  size_t runs_ = 0;
};

}  // namespace triga::cli
