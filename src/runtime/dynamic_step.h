#pragma once

#include <memory>
#include <vector>

#include "runtime/program.h"

namespace triga {

/// A node whose output shapes are known only once it has run. The session evaluates it itself, on the calling thread,
/// and runs its bodies as programs of their own.
class DynamicStep final : public Step {
 public:
  struct Body {
    const Graph* graph;  ///< As the operator holds it.
    std::unique_ptr<Program> program;
  };

  DynamicStep(Node node, StepPlan plan) : Step(std::move(plan)), node_(std::move(node)) {}

  void Prepare() override;
  std::unique_ptr<StepRunner> MakeRunner() const override;
  void Describe(std::vector<PlacedRegion>& regions) const override;

  const Node& node() const { return node_; }
  const std::vector<Body>& bodies() const { return bodies_; }

 private:
  Node node_;
  std::vector<Body> bodies_;
};

}  // namespace triga
