#include "device/plugin/region.h"

#include <limits>

#include "base/error.h"
#include "device/host_compiler.h"
#include "device/outline.h"
#include "device/output_shapes.h"
#include "device/plugin/call.h"
#include "device/plugin/graph_view.h"
#include "device/staging.h"

namespace triga::plugin {
namespace {

static_assert(TRIGA_DRIVER_PERFORMANCE_BURST == static_cast<int>(PerformanceMode::kBurst));

triga_driver_region ViewOf(const GraphView& graph, const Blob& program, const PrepareOptions& options) {
  return {.size = sizeof(triga_driver_region),
          .graph = graph.get(),
          .program = program.Aligned(alignof(std::max_align_t)),
          .program_bytes = program.size(),
          .allow_fp16 = options.allow_fp16,
          .performance = static_cast<int32_t>(options.performance),
          .priority = static_cast<int32_t>(options.priority) - static_cast<int32_t>(Priority::kNormal)};
}

Blob Compile(const Device& device, const Graph& region, const PrepareOptions& options) {
  const GraphView graph(region, Weights::kShown);
  const triga_driver_region view = ViewOf(graph, {}, options);
  const auto program = std::make_shared<std::vector<std::byte>>();
  Call call(device.identity().name);
  call.program = program.get();
  call.Check(device.calls().compile(&call, device.handle(), &view), "compile");
  return Blob::Borrow(*program, program);
}

class LoadedRegion final : public PreparedRegion {
 public:
  /// Without a `program` the driver gets the weights instead.
  LoadedRegion(Device& device, std::shared_ptr<const Graph> region, Blob program, const PrepareOptions& options)
      : device_(device),
        program_(std::move(program)),
        region_(program_ ? OutlineOf(*region) : std::move(region)),
        resolver_(*region_),
        graph_(*region_, program_ ? Weights::kHidden : Weights::kShown),
        view_(ViewOf(graph_, program_, options)) {
    Call call(device_.identity().name);
    call.Check(device_.calls().load(&call, device_.handle(), &view_, &handle_), "load the program");
    if (device_.calls().range) AskRanges();
  }

  ~LoadedRegion() override { device_.calls().unload(device_.handle(), handle_); }

  std::unique_ptr<BoundRegion> Bind(std::span<const TensorView> inputs) const override;
  std::vector<Blob> Save() const override { return program_ ? std::vector{program_} : std::vector<Blob>{}; }
  std::vector<ShapeRange> InputRanges() const override { return ranges_; }

 private:
  class Binding;

  void AskRanges() {
    for (size_t input = 0; input < region_->inputs.size(); ++input) {
      const Shape& declared = (*region_)[region_->inputs[input]].shape;
      auto& [least, most] = ranges_.emplace_back(ShapeRange{declared, declared});
      for (int axis = 0; axis < declared.rank(); ++axis) {
        if (declared[axis] != kUnknown) continue;
        least[axis] = 0;
        most[axis] = std::numeric_limits<int64_t>::max();
        device_.calls().range(device_.handle(), handle_, input, axis, &least[axis], &most[axis]);
      }
    }
  }

  void CheckRanges(std::span<const TensorView> inputs) const {
    for (size_t input = 0; input < ranges_.size(); ++input) {
      const auto& [least, most] = ranges_[input];
      for (int axis = 0; axis < least.rank(); ++axis) {
        const int64_t length = inputs[input].shape[axis];
        if (length >= least[axis] && length <= most[axis]) continue;
        Fail(ErrorCode::kDevice, "the device takes lengths from {} to {} on axis {} of {}", least[axis], most[axis],
             axis, inputs[input]);
      }
    }
  }

  Device& device_;
  Blob program_;
  std::shared_ptr<const Graph> region_;
  ShapeResolver resolver_;
  GraphView graph_;
  triga_driver_region view_;
  void* handle_ = nullptr;
  std::vector<ShapeRange> ranges_;
};

class LoadedRegion::Binding final : public BoundRegion {
 public:
  Binding(const LoadedRegion& loaded, std::span<const TensorView> inputs)
      : device_(loaded.device_),
        region_(*loaded.region_),
        shapes_(Resolve(loaded, inputs)),
        output_shapes_(OutputShapes(region_, shapes_)),
        graph_(loaded.graph_, shapes_.tensors),
        view_{.size = sizeof view_, .program = loaded.handle_, .graph = graph_.get()},
        staging_(region_, shapes_),
        operands_(region_.inputs.size() + region_.outputs.size()) {
    Call call(device_.identity().name);
    if (device_.calls().bind) call.Check(device_.calls().bind(&call, device_.handle(), &view_), "take these shapes");
  }

  ~Binding() override {
    if (device_.calls().unbind) device_.calls().unbind(device_.handle(), &view_);
  }

  std::span<const Shape> output_shapes() const override { return output_shapes_; }
  size_t scratch_bytes() const override { return view_.scratch_bytes; }

  void Run(const RunContext& context) override {
    context.cancellation.Check();
    const bool needs_own_memory = device_.calls().allocate_memory != nullptr;
    const std::span<const Location> locations = staging_.CopyIn(
        context, [&](const Location& location) { return !needs_own_memory || device_.MemoryOf(location.buffer); },
        [&](size_t size) { return needs_own_memory ? device_.Allocate(size) : AllocateHostBuffer(size); });
    for (size_t i = 0; i < locations.size(); ++i) Show(locations[i], i < context.inputs.size(), operands_[i]);

    const triga_driver_run run{.size = sizeof run,
                               .binding = &view_,
                               .inputs = operands_.pointers(),
                               .outputs = operands_.pointers() + context.inputs.size(),
                               .scratch = context.scratch,
                               .profile = context.profile != nullptr};
    Call call(device_.identity().name);
    call.run = &context;
    call.region = &region_;
    call.Check(device_.calls().run(&call, device_.handle(), &run), "run");
    staging_.CopyOut(context);
  }

 private:
  /// With copies of the inputs that decide shapes, which the driver may read for as long as the binding lasts.
  static ResolvedShapes Resolve(const LoadedRegion& loaded, std::span<const TensorView> inputs) {
    ResolvedShapes shapes = loaded.resolver_.Resolve(inputs);
    loaded.CheckRanges(inputs);
    for (const TensorId id : loaded.region_->inputs) {
      TensorView& input = shapes.tensors[id];
      if (input.data != nullptr) input.data = shapes.storage.emplace_back(Array::Copy(input).Release()).data();
    }
    return shapes;
  }

  void Show(const Location& location, bool is_input, triga_driver_operand& operand) {
    operand.data = location.data;
    operand.memory = device_.MemoryOf(location.buffer);
    operand.offset = location.buffer != nullptr ? location.data - location.buffer->data() : 0;
    const auto* shared = dynamic_cast<const SharedBuffer*>(location.buffer);
    if (is_input && shared != nullptr && device_.identity().protect_inputs) {
      operand.data = const_cast<std::byte*>(shared->ReadOnlyData()) + operand.offset;
    }
  }

  Device& device_;
  const Graph& region_;
  ResolvedShapes shapes_;
  std::vector<Shape> output_shapes_;
  GraphView graph_;
  triga_driver_binding view_;
  Staging staging_;
  PointerList<triga_driver_operand> operands_;
};

std::unique_ptr<BoundRegion> LoadedRegion::Bind(std::span<const TensorView> inputs) const {
  return std::make_unique<Binding>(*this, inputs);
}

}  // namespace

std::unique_ptr<PreparedRegion> PrepareRegion(Device& device, std::shared_ptr<const Graph> region,
                                              const PrepareOptions& options) {
  const DeviceInfo info = device.Describe();
  if (!info.available) Fail(ErrorCode::kDevice, "{}", info.reason);
  if (options.saved && !info.saves_programs) Fail(ErrorCode::kDevice, "the driver loads no programs");
  if (!options.saved && info.offline_only) {
    Fail(ErrorCode::kDevice, "the device has no compiler, and there is no program for {}", info.hardware);
  }
  Blob program = !options.saved && device.calls().compile ? Compile(device, *region, options) : options.saved;
  if (device.target().empty()) return std::make_unique<LoadedRegion>(device, std::move(region), program, options);
  if (!program) Fail(ErrorCode::kDevice, "the driver compiles for no target");
  return std::make_unique<ProgramForTarget>(std::move(program));
}

}  // namespace triga::plugin
