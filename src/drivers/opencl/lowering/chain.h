#pragma once

#include "drivers/opencl/kernels/arguments.h"
#include "drivers/opencl/lowering/planner.h"
#include "ir/ops/elementwise.h"

namespace triga::opencl {

/// Element-wise steps on one running value, which become a single launch. Operands broadcast to the destination.
class Chain {
 public:
  explicit Chain(const Value& first);

  /// Whether one more node of any kind would fit.
  bool HasRoom() const { return operands_.size() < kChainOperands && steps_.size() + 2 <= kChainSteps; }

  Chain& Apply(const Function& function);
  /// The running value is the left operand, unless `reversed`.
  Chain& Apply(BinaryKind kind, const Value& operand, bool reversed = false);
  Chain& Compare(Relation relation, const Value& operand);
  /// Keeps the running value where `condition` holds.
  Chain& Select(const Value& condition, const Value& otherwise);

  /// Adds the launch. Finite numbers that float16 cannot hold become its largest.
  void StoreIn(Planner& planner, const Value& destination) const { AddLaunch(planner, destination, true); }
  /// The same, but they become infinite, as the model's own float16 tensors would.
  void CastInto(Planner& planner, const Value& destination) const { AddLaunch(planner, destination, false); }

 private:
  void AddStep(StepKind kind, const Value& operand, int operation = 0, bool reversed = false);
  void AddLaunch(Planner& planner, const Value& destination, bool saturate) const;

  std::vector<Value> operands_;
  std::vector<ChainStep> steps_;
  std::vector<std::string_view> names_;
  bool has_rare_step_ = false;
  bool divides_ = false;
};

}  // namespace triga::opencl
