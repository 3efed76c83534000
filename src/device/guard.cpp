#include "device/guard.h"

#include "base/error.h"
#include "device/outline.h"
#include "ir/builder.h"
#include "ir/fit.h"
#include "ir/shape_resolver.h"

namespace triga {
namespace {

void CheckRegion(const Graph& region) {
  if (region.nodes.empty() || region.outputs.empty()) InvalidModel("a region needs a node and an output");
  Validate(region);
  for (const Node& node : region.nodes) {
    if (node.op.dynamic()) InvalidModel("{} cannot be part of a region", node);
  }
  const Uses uses(region);
  std::vector<bool> listed(region.tensors.size());
  for (const TensorId id : region.outputs) {
    if (uses.producer(id) == kNone || listed[id]) InvalidModel("a region's outputs must be distinct results of nodes");
    listed[id] = true;
  }
}

void CheckLocations(std::string_view role, std::span<const Location> locations, std::span<const TensorView> tensors) {
  if (locations.size() != tensors.size()) {
    InvalidArgument("the run has {} {}s where the region has {}", locations.size(), role, tensors.size());
  }
  for (size_t i = 0; i < tensors.size(); ++i) {
    const auto address = reinterpret_cast<uintptr_t>(locations[i].data);
    if (address == 0 || address % SizeOf(tensors[i].dtype) != 0) InvalidArgument("{} {} is misaligned", role, i);
    const Buffer* buffer = locations[i].buffer;
    if (buffer == nullptr) continue;
    const size_t offset = address - reinterpret_cast<uintptr_t>(buffer->data());
    if (offset > buffer->size() || tensors[i].bytes() > buffer->size() - offset) {
      InvalidArgument("{} {} ({}) does not lie within its buffer of {} bytes", role, i, tensors[i], buffer->size());
    }
  }
}

class GuardedBinding final : public BoundRegion {
 public:
  GuardedBinding(const Graph& region, const ShapeResolver& resolver, const PreparedRegion& prepared,
                 std::span<const TensorView> inputs) {
    CheckInputsFit(region, inputs);
    for (size_t i = 0; i < inputs.size(); ++i) AddInput(inputs[i], region[region.inputs[i]], resolver.NeedsValue(i));
    const ResolvedShapes shapes = resolver.Resolve(inputs_);
    for (const TensorId id : region.outputs) outputs_.push_back({shapes[id].dtype, shapes[id].shape});
    bound_ = prepared.Bind(inputs_);
  }

  std::span<const Shape> output_shapes() const override { return bound_->output_shapes(); }
  size_t scratch_bytes() const override { return bound_->scratch_bytes(); }
  size_t peak_live_bytes() const override { return bound_->peak_live_bytes(); }

  void Run(const RunContext& context) override {
    CheckLocations("input", context.inputs, inputs_);
    CheckLocations("output", context.outputs, outputs_);
    // Values that decided the shapes come from the copies made then, since the caller may have changed its own.
    locations_.assign(context.inputs.begin(), context.inputs.end());
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].data != nullptr) locations_[i] = {inputs_[i].as<std::byte>()};
    }
    RunContext checked = context;
    checked.inputs = locations_;
    bound_->Run(checked);
  }

 private:
  void AddInput(const TensorView& given, const Tensor& declared, bool needs_value) {
    void* value = needs_value && given.data ? values_.emplace_back(Array::Copy(given)).view().data : nullptr;
    inputs_.push_back({given.dtype, given.shape, value, declared.quantization.get()});
  }

  std::vector<Array> values_;
  std::vector<TensorView> inputs_;
  std::vector<TensorView> outputs_;
  std::vector<Location> locations_;
  std::unique_ptr<BoundRegion> bound_;
};

class GuardedRegion final : public PreparedRegion {
 public:
  GuardedRegion(const Graph& region, std::unique_ptr<PreparedRegion> prepared)
      : outline_(OutlineOf(region)), resolver_(*outline_), prepared_(std::move(prepared)) {}

  std::unique_ptr<BoundRegion> Bind(std::span<const TensorView> inputs) const override {
    return std::make_unique<GuardedBinding>(*outline_, resolver_, *prepared_, inputs);
  }
  std::vector<Blob> Save() const override { return prepared_->Save(); }
  std::vector<ShapeRange> InputRanges() const override { return prepared_->InputRanges(); }

 private:
  std::shared_ptr<const Graph> outline_;
  ShapeResolver resolver_;
  std::unique_ptr<PreparedRegion> prepared_;
};

class GuardedDriver final : public Driver {
 public:
  explicit GuardedDriver(std::shared_ptr<const Driver> driver) : driver_(std::move(driver)) {}

  DeviceInfo Describe() const override { return driver_->Describe(); }
  std::vector<std::string> Refusals(const Graph& graph) const override { return driver_->Refusals(graph); }
  std::shared_ptr<Buffer> Allocate(size_t size) const override { return driver_->Allocate(size); }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region,
                                          const PrepareOptions& options) const override {
    if (options.performance > PerformanceMode::kBurst) InvalidArgument("there is no such performance mode");
    if (options.priority > Priority::kHigh) InvalidArgument("there is no such priority");
    CheckRegion(*region);
    // Asking may cost a vendor a trial compilation, which a saved region is there to spare.
    if (!options.saved) CheckSupported(*region);
    return std::make_unique<GuardedRegion>(*region, driver_->Prepare(region, options));
  }

 private:
  void CheckSupported(const Graph& region) const {
    const std::vector<std::string> refusals = driver_->Refusals(region);
    for (size_t i = 0; i < refusals.size(); ++i) {
      if (!refusals[i].empty()) Unsupported("{}: {}", region.nodes.at(i), refusals[i]);
    }
  }

  std::shared_ptr<const Driver> driver_;
};

}  // namespace

std::unique_ptr<Driver> Guard(std::shared_ptr<const Driver> driver) {
  return std::make_unique<GuardedDriver>(std::move(driver));
}

}  // namespace triga
