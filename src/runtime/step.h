#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/device.h"

namespace triga {

class Frame;
struct Workspace;

/// A step's working state in one request.
class StepRunner {
 public:
  virtual ~StepRunner() = default;

  /// Reads the step's inputs from `frame`, and writes its outputs there.
  virtual void Run(Frame& frame, Workspace& workspace) = 0;
};

/// What placement decided for a step.
struct StepPlan {
  Environment environment;
  int device = kNone;                 ///< An index into the environment's devices.
  std::span<const Device> fallbacks;  ///< Those that take over if it fails.
  std::vector<PlacedRegion> report;
  std::vector<std::string> methods;  ///< As in PrepareOptions.
  std::string cache_key;             ///< Names the step's nodes and weights; empty if nothing is to be cached.
};

/// One unit of a Program's work. Safe to share between threads.
class Step {
 public:
  explicit Step(StepPlan plan) : plan_(std::move(plan)) {}
  virtual ~Step() = default;

  const StepPlan& plan() const { return plan_; }
  const Device& device() const { return plan_.environment.devices[plan_.device]; }

  /// Does the slow part of getting ready to run. Called once, when the graph that the step came from is gone.
  virtual void Prepare() = 0;

  /// The runner must not outlive the step.
  virtual std::unique_ptr<StepRunner> MakeRunner() const = 0;

  /// Those of its inputs and outputs that it can keep in one place.
  virtual std::span<const Growth> Growths() const { return {}; }

  /// Appends what runs where at this moment.
  virtual void Describe(std::vector<PlacedRegion>& regions) const = 0;

  /// Among the program's tensors. An omitted operand is kNone.
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;

 private:
  StepPlan plan_;
};

}  // namespace triga
