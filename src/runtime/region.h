#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include "base/error.h"
#include "runtime/program.h"

namespace triga {

/// A region, and who runs it at present: its own device or, while that is down, the step's fallbacks.
/// A device that failed is tried again after a pause, which doubles with each failure in a row.
class Region final : public Step {
 public:
  /// Exactly one of the two is set.
  struct Route {
    std::shared_ptr<const PreparedRegion> prepared;
    const Program* fallback = nullptr;  ///< With the region's inputs and outputs. Lives as long as the region.
    uint64_t epoch = 0;
  };

  Region(Graph graph, StepPlan plan);

  void Prepare() override;
  std::unique_ptr<StepRunner> MakeRunner() const override;
  void Describe(std::vector<PlacedRegion>& regions) const override;
  std::span<const Growth> Growths() const override { return growths_; }

  /// For each input, whether shapes depend on its values.
  const std::vector<bool>& needs_value() const { return needs_value_; }

  /// Changes whenever the route does. Cheap enough for every run.
  uint64_t epoch() const { return epoch_.load(std::memory_order_acquire); }

  /// The route to take now, after trying the device again if that is due. Throws kDevice if there is none.
  Route FindRoute() const;

  /// Says that the route of `epoch` ended in a kDevice error, after `seconds`. Returns the route that finishes the
  /// run, or throws that error if there is none.
  Route ReportFailure(uint64_t epoch, const Error& error, double seconds) const;
  /// Says that the device has finished a run.
  void ReportSuccess() const;

 private:
  void TryDevice() const;
  void MarkFailed(const Error& error, double seconds) const;
  Route FallbackRoute(const Error& error) const;

  std::shared_ptr<const Graph> graph_;  ///< Null once nothing could need it again.
  std::vector<bool> needs_value_;
  std::vector<Growth> growths_;

  mutable std::mutex mutex_;
  mutable std::atomic<uint64_t> epoch_ = 0;
  mutable std::shared_ptr<const PreparedRegion> prepared_;  ///< Null while the device is down.
  mutable std::optional<Error> failure_;                    ///< Why it is down.
  mutable std::unique_ptr<Program> fallback_;
  mutable double pause_ = 0;
  mutable double retry_time_ = 0;
};

}  // namespace triga
