#pragma once

#include "device/driver.h"
#include "drivers/opencl/lowering/planner.h"

namespace triga::opencl {

/// A region on an OpenCL device. The first Bind uploads and packs its weights, and the others share them.
class Region final : public PreparedRegion {
 public:
  /// Throws kDevice if the driver refuses one of the nodes.
  Region(Target target, std::shared_ptr<const Graph> graph);

  std::unique_ptr<BoundRegion> Bind(std::span<const TensorView> inputs) const override;

  /// The launches that Bind would choose grids for.
  Plan PlanFor(std::span<const TensorView> inputs) const;

 private:
  Target target_;
  std::shared_ptr<const Graph> graph_;
  ShapeResolver resolver_;
  mutable Constants constants_;
};

/// Tunes a plan and makes it ready to run. `target` must outlive the result.
std::unique_ptr<BoundRegion> BindPlan(const Target& target, Plan plan);

}  // namespace triga::opencl
