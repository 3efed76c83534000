#include "analysis/tune/timed_plan.h"

#include <algorithm>

#include "analysis/failover.h"
#include "base/clock.h"
#include "base/percentile.h"

namespace triga {
namespace {

SessionOptions Following(SessionOptions options, const Plan& plan) {
  options.plan = plan;
  return options;
}

}  // namespace

TimedPlan::TimedPlan(const TuningSubject& subject, Plan plan)
    : plan_(std::move(plan)),
      session_(subject.model, subject.drivers, Following(subject.options, plan_)),
      request_(session_) {
  for (size_t index = 0; index < subject.inputs.size(); ++index) request_.SetInput(index, subject.inputs[index]);
}

std::span<const TensorView> TimedPlan::RunAfresh(const Cancellation& deadline) {
  request_.ResetState();
  const std::span<const TensorView> outputs = request_.Run({.cancellation = &deadline});
  RequireNoFailover(session_);
  return outputs;
}

void TimedPlan::TimeFor(double seconds) {
  constexpr int kMostRuns = 2000;
  const double end = Now() + seconds;
  for (int run = 0; run == 0 || (run < kMostRuns && Now() < end); ++run) {
    const double start = Now();
    request_.Run();
    times_.push_back(Now() - start);
  }
}

double TimedPlan::seconds() const { return Median(times_); }

std::vector<ProfileEntry> TimedPlan::Profile(double seconds) {
  constexpr int kMostRuns = 5;
  const double end = Now() + seconds;
  std::vector<ProfileEntry> least;
  request_.Run({.profile = &least});
  for (int run = 1; run < kMostRuns && Now() < end; ++run) {
    std::vector<ProfileEntry> again;
    request_.Run({.profile = &again});
    if (again.size() != least.size()) break;
    for (size_t index = 0; index < least.size(); ++index)
      least[index].seconds = std::min(least[index].seconds, again[index].seconds);
  }
  return least;
}

}  // namespace triga
