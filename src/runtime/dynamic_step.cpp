#include "runtime/dynamic_step.h"

#include <algorithm>
#include <array>

#include "base/clock.h"
#include "base/error.h"
#include "ir/attributes.h"
#include "ir/interpreter.h"
#include "runtime/custom_ops.h"
#include "runtime/frame.h"

namespace triga {
namespace {

/// Gathers a dynamic node's operands, and times it for the profile.
class NodeRunner : public StepRunner {
 public:
  explicit NodeRunner(const DynamicStep& step) : step_(step), operands_(step.inputs.size()) {}

  void Run(Frame& frame, Workspace& workspace) final {
    workspace_ = &workspace;
    for (size_t index = 0; index < operands_.size(); ++index) {
      if (step_.inputs[index] != kNone) operands_[index] = frame[step_.inputs[index]].view;
    }
    // The time of control flow is that of its bodies, which have their own entries.
    std::vector<ProfileEntry>* profile = step_.bodies().empty() ? workspace.profile : nullptr;
    const double start = profile != nullptr ? Now() : 0;
    Evaluate(frame, operands_);
    if (profile == nullptr) return;
    const Node& node = step_.node();
    const double end = Now();
    const KernelTime time{.kernel = std::string(node.op.name()), .origins = node.origins, .seconds = end - start};
    profile->push_back({time, step_.device().info.name, start, end});
  }

 protected:
  virtual void Evaluate(Frame& frame, Operands operands) = 0;

  const DynamicStep& step_;
  Workspace* workspace_ = nullptr;

 private:
  std::vector<TensorView> operands_;
};

/// Runs one of Triga's own operators with its reference loop.
class BuiltInRunner final : public NodeRunner, DynamicContext {
 public:
  explicit BuiltInRunner(const DynamicStep& step) : NodeRunner(step), body_frames_(step.bodies().size()) {}

 private:
  using NodeRunner::Run;

  void Evaluate(Frame& frame, Operands operands) override {
    frame_ = &frame;
    calls_ = 0;
    EvaluateNode(step_.node(), operands, *this);
  }

  TensorView Allocate(size_t index, const Shape& shape) override {
    return frame_->Allocate(step_.outputs[index], shape).view;
  }

  std::span<const TensorView> Run(const Graph& body, std::span<const TensorView> inputs) override {
    Frame& frame = FrameOf(body);
    if (calls_ > 0) frame.PreserveOutputs();
    for (size_t index = 0; index < inputs.size(); ++index) frame.SetInput(index, inputs[index]);
    const std::span<const TensorView> outputs = frame.Run();
    std::vector<TensorView>& results = results_[calls_++ % results_.size()];
    results.assign(outputs.begin(), outputs.end());
    return results;
  }

  Frame& FrameOf(const Graph& body) {
    const auto& bodies = step_.bodies();
    const size_t index = std::ranges::find(bodies, &body, &DynamicStep::Body::graph) - bodies.begin();
    std::unique_ptr<Frame>& frame = body_frames_.at(index);
    if (!frame) frame = std::make_unique<Frame>(*bodies[index].program, *workspace_);
    return *frame;
  }

  std::vector<std::unique_ptr<Frame>> body_frames_;
  std::array<std::vector<TensorView>, 2> results_;
  Frame* frame_ = nullptr;
  size_t calls_ = 0;  ///< Of Run, in this evaluation.
};

/// Runs an operator of the application's.
class CustomRunner final : public NodeRunner {
 public:
  explicit CustomRunner(const DynamicStep& step)
      : NodeRunner(step), custom_(*step.node().op.As<Custom>()), results_(step.outputs.size()) {}

 private:
  void Evaluate(Frame& frame, Operands operands) override try {
    if (!kernel_ || resets_ != workspace_->resets) {
      kernel_ = step_.plan().environment.options.custom_ops->MakeKernel(custom_);
      resets_ = workspace_->resets;
    }
    kernel_->Infer(operands, results_);
    for (size_t index = 0; index < results_.size(); ++index) {
      const TensorId id = step_.outputs[index];
      if (results_[index].dtype != frame[id].view.dtype) {
        InvalidArgument("its shape function gives output {} the type {}, but the model needs {}", index,
                        results_[index].dtype, frame[id].view.dtype);
      }
      results_[index] = frame.Allocate(id, results_[index].shape).view;
    }
    kernel_->Run(operands, results_);
  } catch (const Error& error) {
    throw error.At(ToString(step_.node()));
  }

  const Custom& custom_;
  std::unique_ptr<CustomKernel> kernel_;
  uint64_t resets_ = 0;
  std::vector<TensorView> results_;
};

}  // namespace

void DynamicStep::Prepare() {
  // The operator keeps only each body's inputs and outputs, so that the weights inside can be freed.
  std::vector<std::shared_ptr<const Graph>> outlines;
  for (const std::shared_ptr<const Graph>& body : BodiesOf(node_.op)) {
    const std::string key = Subkey(plan().cache_key, std::to_string(bodies_.size()));
    auto program = std::make_unique<Program>(*body, plan().environment, key);
    outlines.push_back(std::make_shared<Graph>(program->boundary()));
    bodies_.push_back({outlines.back().get(), std::move(program)});
  }
  if (!outlines.empty()) node_.op = WithBodies(node_.op, outlines);
}

std::unique_ptr<StepRunner> DynamicStep::MakeRunner() const {
  if (node_.op.Is<Custom>()) return std::make_unique<CustomRunner>(*this);
  return std::make_unique<BuiltInRunner>(*this);
}

void DynamicStep::Describe(std::vector<PlacedRegion>& regions) const {
  regions.insert(regions.end(), plan().report.begin(), plan().report.end());
  for (const Body& body : bodies_) body.program->Describe(regions);
}

}  // namespace triga
