#include "drivers/opencl/region.h"

#include <algorithm>

#include "base/error.h"
#include "drivers/opencl/host/mapped_buffer.h"
#include "drivers/opencl/host/tuner.h"
#include "drivers/opencl/lowering/operators.h"

namespace triga::opencl {
namespace {

/// Mali and Adreno start nothing until a flush, so one every few kernels lets them work while the rest are queued.
constexpr size_t kKernelsPerFlush = 16;

/// The buffers that the device holds during one run.
class Loans {
 public:
  Loans(const Turn& turn, std::vector<const MappedBuffer*>& buffers) : turn_(turn), buffers_(buffers) {}
  ~Loans() { Reclaim(); }

  void Lend(const MappedBuffer& buffer) {
    if (std::find(buffers_.begin(), buffers_.end(), &buffer) != buffers_.end()) return;
    buffers_.push_back(&buffer);
    buffer.Lend(turn_);
  }

  /// Returns whether all will be where they were.
  bool Reclaim() {
    bool in_place = true;
    for (const MappedBuffer* buffer : buffers_) in_place &= buffer->Reclaim(turn_);
    buffers_.clear();
    return in_place;
  }

 private:
  const Turn& turn_;
  std::vector<const MappedBuffer*>& buffers_;
};

class BoundPlan final : public BoundRegion {
 public:
  BoundPlan(const Target& target, Plan plan)
      : device_(*target.device), plan_(std::move(plan)), kernels_(TuneKernels(target, plan_.launches)) {
    for (const auto& block : plan_.inputs) inputs_.push_back(PortOf(block));
    for (const auto& block : plan_.outputs) outputs_.push_back(PortOf(block));
  }

  std::span<const Shape> output_shapes() const override { return plan_.output_shapes; }

  void Run(const RunContext& context) override {
    Turn turn(device_, /*timed=*/context.profile != nullptr);
    Loans loans(turn, lent_);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (Connect(inputs_[i], context.inputs[i], context, loans))
        Write(turn, *inputs_[i].block, context.inputs[i].data);
    }
    for (size_t i = 0; i < outputs_.size(); ++i)
      outputs_[i].copies = Connect(outputs_[i], context.outputs[i], context, loans);
    if (fault_ != kNoFault) Write(turn, *plan_.fault_word, &kNoFault);

    std::vector<Handle<cl_event>> events(context.profile ? kernels_.size() : 0);
    for (size_t i = 0; i < kernels_.size(); ++i) {
      context.cancellation.Check();
      kernels_[i].Enqueue(turn, context.profile ? &events[i] : nullptr);
      if (i % kKernelsPerFlush == 0) Check(device_.api.Flush(turn.queue()), "start a run");
    }

    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (outputs_[i].copies) Read(turn, *outputs_[i].block, context.outputs[i].data);
    }
    if (!plan_.faults.empty()) Read(turn, *plan_.fault_word, &fault_);
    if (!loans.Reclaim()) Fail(ErrorCode::kDevice, "OpenCL could not map a shared buffer again at its address");
    turn.Finish();

    if (fault_ != kNoFault) InvalidArgument("{}", plan_.faults.at(fault_));
    for (size_t i = 0; i < events.size(); ++i) {
      const Launch& launch = plan_.launches[i];
      context.profile->push_back({launch.label, launch.origins, turn.SecondsOf(events[i]), launch.operations});
    }
  }

 private:
  /// An input or an output, and the arguments of kernels that are set to it.
  struct Port {
    const Block* block = nullptr;
    std::vector<std::pair<size_t, size_t>> uses;
    bool shared = false;  ///< Whether they were last set to a caller's buffer, in place of the block.
    bool copies = false;
  };

  Port PortOf(const std::shared_ptr<Block>& block) const {
    Port port{block.get()};
    for (size_t kernel = 0; kernel < kernels_.size(); ++kernel) {
      const std::vector<Argument>& arguments = plan_.launches[kernel].arguments;
      for (size_t argument = 0; argument < arguments.size(); ++argument) {
        const auto* used = std::get_if<std::shared_ptr<Block>>(&arguments[argument]);
        if (used && *used == block) port.uses.emplace_back(kernel, argument);
      }
    }
    return port;
  }

  /// The buffer of `location`, if kernels can use it in place: this device made it, and no other tensor lies within it.
  const MappedBuffer* InPlace(const Location& location, const RunContext& context) const {
    const auto* buffer = dynamic_cast<const MappedBuffer*>(location.buffer);
    if (!buffer || &buffer->device() != &device_) return nullptr;
    const auto within = [&](const Location& other) { return other.buffer == buffer && other.data != buffer->data(); };
    const bool alone = std::none_of(context.inputs.begin(), context.inputs.end(), within) &&
                       std::none_of(context.outputs.begin(), context.outputs.end(), within);
    return alone ? buffer : nullptr;
  }

  /// Points the kernels at `location` if they can reach it. Returns whether its bytes must be copied instead.
  bool Connect(Port& port, const Location& location, const RunContext& context, Loans& loans) {
    if (!port.block || port.block->bytes == 0) return false;
    const MappedBuffer* buffer = InPlace(location, context);
    if (buffer) loans.Lend(*buffer);
    if (std::exchange(port.shared, buffer != nullptr) || buffer) {
      for (const auto& [kernel, argument] : port.uses) {
        kernels_[kernel].SetMemory(argument, buffer ? buffer->memory() : port.block->memory.get());
      }
    }
    return !buffer;
  }

  void Write(const Turn& turn, const Block& block, const void* from) const {
    Check(device_.api.EnqueueWriteBuffer(turn.queue(), block.memory.get(), CL_FALSE, 0, block.bytes, from, 0, nullptr,
                                         nullptr),
          "send an input");
  }

  void Read(const Turn& turn, const Block& block, void* to) const {
    Check(device_.api.EnqueueReadBuffer(turn.queue(), block.memory.get(), CL_FALSE, 0, block.bytes, to, 0, nullptr,
                                        nullptr),
          "fetch an output");
  }

  Device& device_;
  Plan plan_;
  std::vector<Kernel> kernels_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<const MappedBuffer*> lent_;  ///< Kept here so that a steady run allocates nothing.
  int32_t fault_ = kNoFault;
};

}  // namespace

Region::Region(Target target, std::shared_ptr<const Graph> graph)
    : target_(std::move(target)), graph_(std::move(graph)), resolver_(*graph_) {
  for (NodeId id = 0; id < graph_->nodes.size(); ++id) {
    const Node& node = graph_->nodes[id];
    const std::string reason = Refusal(*graph_, node, resolver_.IsResolved(id));
    if (!reason.empty()) Fail(ErrorCode::kDevice, "{}: {}", node, reason);
  }
}

Plan Region::PlanFor(std::span<const TensorView> inputs) const {
  return Planner(target_, *graph_, resolver_, constants_, inputs).Run();
}

std::unique_ptr<BoundRegion> Region::Bind(std::span<const TensorView> inputs) const {
  return BindPlan(target_, PlanFor(inputs));
}

std::unique_ptr<BoundRegion> BindPlan(const Target& target, Plan plan) {
  return std::make_unique<BoundPlan>(target, std::move(plan));
}

}  // namespace triga::opencl
