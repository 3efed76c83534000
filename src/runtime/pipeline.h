#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/device_turns.h"

namespace triga {

/// Throughput mode: several runs of a session under way at once, so that each device, and each of its cores, works on a
/// different one. Results come in the order of submission.
///
/// One thread uses it at a time, except that any may cancel. After any error it can be used as before.
class Pipeline {
 public:
  /// `session` must outlive this. `depth` is how many runs may be pending, or 0 for enough to keep every device busy.
  /// A model with state of its own has a depth of 1, since each run needs the one before.
  explicit Pipeline(const Session& session, int depth = 0);
  /// Cancels what is pending, and waits for it to end.
  ~Pipeline();

  size_t depth() const { return flights_.size(); }
  /// Runs that have been submitted and not yet taken.
  size_t pending() const { return submitted_ - taken_; }

  /// Starts a run on a copy of `inputs`, which has one for each of the model's. Throws kInvalidArgument, and starts
  /// nothing, if they do not fit or `depth()` runs are pending.
  void Submit(std::span<const TensorView> inputs);

  /// Whether the oldest pending run has ended, after waiting up to `seconds` for that.
  bool Wait(double seconds);

  /// Waits for the oldest pending run, and gives its outputs or throws its error. Either way it is no longer pending.
  /// The outputs are valid until the next Submit has returned.
  std::span<const TensorView> Take();

  /// Has the pending runs that have not yet ended fail with kCancelled.
  void Cancel();

 private:
  class Flight;

  Flight& Oldest() const;

  const Session& session_;
  DeviceTurns turns_;
  std::vector<std::unique_ptr<Flight>> flights_;  ///< A ring: run n uses flights_[n % depth()].
  uint64_t submitted_ = 0;
  uint64_t taken_ = 0;
};

}  // namespace triga
