#pragma once

#include <functional>
#include <map>

#include "analysis/conform/conform.h"
#include "analysis/conform/trial.h"

namespace triga::conform {

/// Thrown by a check that does not apply to the device.
struct Skip {
  std::string reason;
};

/// What a case is prepared with, besides its graph.
struct Preparation {
  Blob saved;
  bool allow_fp16 = false;
  PerformanceMode performance = PerformanceMode::kDefault;
  Priority priority = Priority::kNormal;
};

/// The device under test. Safe to share between threads.
class Subject {
 public:
  /// `programs` are precompiled ones, by the names of their cases.
  explicit Subject(std::shared_ptr<const Driver> driver, std::map<std::string, Blob> programs = {});

  const Driver& driver() const { return *driver_; }
  /// The same behind the checks that `trigad` puts in front of a driver.
  const Driver& guarded() const { return *guarded_; }
  const DeviceInfo& info() const { return info_; }
  ThreadPool& threads() const { return threads_; }

  /// Why the device does not take the case, or nothing if it claims to.
  std::string Refusal(const Case& tried) const;
  /// The first of `cases` that the device claims and that has, or has not, a dynamic axis. Throws Skip without one.
  const Case& Choose(std::span<const Case> cases, bool dynamic) const;

  PrepareOptions OptionsFor(const Preparation& preparation) const;
  /// From the precompiled program, if there is one and `preparation` has no other.
  std::unique_ptr<PreparedRegion> Prepare(const Case& tried, Preparation preparation = {}) const;
  Trial Bind(const Case& tried, const PreparedRegion& prepared, TrialOptions options = {}) const;
  /// Prepares, binds and runs, and checks the numbers.
  void Try(const Case& tried, const Preparation& preparation = {}, Memory memory = Memory::kDevice) const;

  /// The pieces that Save gives, joined; or no blob.
  static Blob SavedBy(const PreparedRegion& prepared);

 private:
  std::shared_ptr<const Driver> driver_;
  std::unique_ptr<Driver> guarded_;
  DeviceInfo info_;
  std::map<std::string, Blob> programs_;
  mutable ThreadPool threads_{2};
  Cache cache_;
};

/// Passes by returning. Any Error is a failure.
struct Check {
  std::string group;
  std::string name;
  std::function<void()> run;
};

/// Throws unless `work` ends in an Error.
void ExpectRefusal(std::string_view what, FunctionRef<void()> work);

}  // namespace triga::conform
