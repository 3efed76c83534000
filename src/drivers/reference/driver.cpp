#include "drivers/reference/driver.h"

#include "base/arena_plan.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/version.h"
#include "device/output_shapes.h"
#include "ir/interpreter.h"
#include "ir/shape_resolver.h"

namespace triga::reference {
namespace {

class Bound final : public BoundRegion {
 public:
  Bound(const Graph& graph, ResolvedShapes shapes)
      : graph_(graph), shapes_(std::move(shapes)), output_shapes_(OutputShapes(graph, shapes_)) {
    const Uses uses(graph);
    std::vector<Lifetime> lifetimes;
    for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
      for (const TensorId output : graph.nodes[id].outputs) {
        if (uses.IsOutput(output)) continue;
        inner_.push_back(output);
        const std::vector<NodeId>& readers = uses.readers(output);
        lifetimes.push_back({shapes_[output].bytes(), id, readers.empty() ? id : readers.back()});
      }
    }
    arena_ = PlanArena(lifetimes);
  }

  std::span<const Shape> output_shapes() const override { return output_shapes_; }
  size_t scratch_bytes() const override { return arena_.size; }
  size_t peak_live_bytes() const override { return arena_.peak_live; }

  void Run(const RunContext& context) override {
    std::vector<TensorView>& tensors = shapes_.tensors;
    for (size_t i = 0; i < graph_.inputs.size(); ++i) tensors[graph_.inputs[i]].data = context.inputs[i].data;
    for (size_t i = 0; i < graph_.outputs.size(); ++i) tensors[graph_.outputs[i]].data = context.outputs[i].data;
    for (size_t i = 0; i < inner_.size(); ++i) tensors[inner_[i]].data = context.scratch + arena_.offsets[i];
    for (const Node& node : graph_.nodes) {
      context.cancellation.Check();
      const double start = context.profile ? Now() : 0;
      EvaluateNode(node, Collect(node.inputs, operands_), Collect(node.outputs, results_));
      if (context.profile) context.profile->push_back({std::string(node.op.name()), node.origins, Now() - start});
    }
  }

 private:
  Operands Collect(const std::vector<TensorId>& ids, std::vector<TensorView>& views) const {
    views.clear();
    for (const TensorId id : ids) {
      views.push_back(id == kNone ? TensorView{} : graph_[id].constant() ? graph_[id].view() : shapes_[id]);
    }
    return views;
  }

  const Graph& graph_;
  ResolvedShapes shapes_;
  std::vector<Shape> output_shapes_;
  std::vector<TensorId> inner_;  ///< The tensors in the scratch memory, in the order of the arena's blocks.
  ArenaPlan arena_;
  std::vector<TensorView> operands_;
  std::vector<TensorView> results_;
};

class Prepared final : public PreparedRegion {
 public:
  explicit Prepared(std::shared_ptr<const Graph> graph) : graph_(std::move(graph)), resolver_(*graph_) {}

  std::unique_ptr<BoundRegion> Bind(std::span<const TensorView> inputs) const override {
    return std::make_unique<Bound>(*graph_, resolver_.Resolve(inputs));
  }

 private:
  std::shared_ptr<const Graph> graph_;
  ShapeResolver resolver_;
};

class ReferenceDriver final : public Driver {
 public:
  DeviceInfo Describe() const override {
    return {.name = "reference", .kind = DeviceKind::kCpu, .hardware = "plain loops", .version = Version()};
  }

  std::vector<std::string> Refusals(const Graph& graph) const override {
    return std::vector<std::string>(graph.nodes.size());
  }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region, const PrepareOptions&) const override {
    return std::make_unique<Prepared>(std::move(region));
  }
};

}  // namespace

std::unique_ptr<Driver> OpenDriver(const DriverOptions& options) {
  if (!options.empty()) InvalidArgument("the reference device has no option \"{}\"", options.begin()->first);
  return std::make_unique<ReferenceDriver>();
}

}  // namespace triga::reference
