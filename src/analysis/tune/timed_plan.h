#pragma once

#include "runtime/request.h"

namespace triga {

/// What every session of one tuning is made from.
struct TuningSubject {
  const Model& model;
  const Drivers& drivers;
  const SessionOptions& options;
  std::span<const TensorView> inputs;
};

/// A session that follows one plan, and the times of its runs.
class TimedPlan {
 public:
  TimedPlan(const TuningSubject& subject, Plan plan);

  const Plan& plan() const { return plan_; }
  std::vector<PlacedRegion> Placement() const { return session_.Placement(); }

  /// An untimed run from the first state. Throws kDevice if a device failed, though another finished its work.
  std::span<const TensorView> RunAfresh(const Cancellation& deadline);

  /// Times runs for about so long, and at least one.
  void TimeFor(double seconds);
  /// The median so far.
  double seconds() const;

  /// Each kernel's least time over a few runs.
  std::vector<ProfileEntry> Profile(double seconds);

 private:
  Plan plan_;
  Session session_;
  Request request_;
  std::vector<double> times_;
};

}  // namespace triga
