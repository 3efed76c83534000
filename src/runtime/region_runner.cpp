#include <algorithm>
#include <cstring>
#include <optional>

#include "base/clock.h"
#include "runtime/binding_cache.h"
#include "runtime/frame.h"
#include "runtime/region.h"

namespace triga {
namespace {

class RegionRunner final : public StepRunner {
 public:
  explicit RegionRunner(const Region& region)
      : region_(region),
        input_views_(region.inputs.size()),
        inputs_(region.inputs.size()),
        outputs_(region.outputs.size()) {}

  void Run(Frame& frame, Workspace& workspace) override {
    if (!bindings_ || route_.epoch != region_.epoch()) Follow(region_.FindRoute());
    if (!bindings_ || !TryDevice(frame, workspace)) RunFallback(frame, workspace);
  }

 private:
  void Follow(Region::Route route) {
    bindings_.reset();
    route_ = std::move(route);
    if (route_.prepared) bindings_.emplace(route_.prepared, region_.needs_value());
    succeeded_ = false;
  }

  /// False if the device failed, and the route is now the fallback.
  bool TryDevice(Frame& frame, Workspace& workspace) {
    const DeviceTurns::Turn turn(workspace.ticket, region_.device());
    const double start = region_.device().host() ? 0 : Now();
    try {
      RunOnDevice(frame, workspace);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDevice) throw;
      bindings_.reset();
      Follow(region_.ReportFailure(route_.epoch, error, start == 0 ? 0 : Now() - start));
      return false;
    }
    if (!std::exchange(succeeded_, true)) region_.ReportSuccess();
    return true;
  }

  void RunOnDevice(Frame& frame, Workspace& workspace) {
    for (size_t index = 0; index < inputs_.size(); ++index) {
      const Value& value = frame[region_.inputs[index]];
      input_views_[index] = value.view;
      inputs_[index] = value.location();
    }
    const auto grows = [&](const Growth& growth) { return frame[region_.inputs[growth.input]].grows; };
    BoundRegion& bound = bindings_->Find(input_views_, std::ranges::any_of(region_.Growths(), grows));
    AllocateOutputs(frame, bound.output_shapes());

    workspace.scratch.Reserve(bound.scratch_bytes());
    workspace.peak_live_bytes = std::max(workspace.peak_live_bytes, bound.peak_live_bytes());
    const RunContext context{.inputs = inputs_,
                             .outputs = outputs_,
                             .scratch = workspace.scratch.data(),
                             .threads = region_.plan().environment.threads,
                             .cancellation = *workspace.cancellation};
    if (workspace.profile != nullptr) {
      RunProfiled(bound, context, *workspace.profile);
    } else {
      bound.Run(context);
    }
  }

  void AllocateOutputs(Frame& frame, std::span<const Shape> shapes) {
    std::ranges::fill(outputs_, Location());
    for (const auto [input, output] : region_.Growths()) {
      if (!frame[region_.inputs[input]].grows) continue;
      outputs_[output] = frame.Grow(region_.inputs[input], region_.outputs[output], shapes[output]).location();
      if (outputs_[output].room != 0) inputs_[input] = outputs_[output];
    }
    for (size_t index = 0; index < outputs_.size(); ++index) {
      if (outputs_[index].room == 0) outputs_[index] = frame.Allocate(region_.outputs[index], shapes[index]).location();
    }
  }

  /// A driver that reports no kernels gets one entry for the whole region.
  void RunProfiled(BoundRegion& bound, RunContext context, std::vector<ProfileEntry>& profile) const {
    std::vector<KernelTime> kernels;
    context.profile = &kernels;
    double start = Now();
    bound.Run(context);
    const double end = Now();
    if (kernels.empty()) {
      KernelTime& whole = kernels.emplace_back(KernelTime{.kernel = kWholeRegion, .seconds = end - start});
      for (const PlacedRegion& part : region_.plan().report) {
        whole.origins.insert(whole.origins.end(), part.nodes.begin(), part.nodes.end());
      }
    }
    for (KernelTime& kernel : kernels) {
      profile.push_back({std::move(kernel), region_.device().info.name, start, end});
      start = std::min(start + profile.back().seconds, end);
    }
  }

  void RunFallback(Frame& frame, Workspace& workspace) {
    if (!fallback_) fallback_ = std::make_unique<Frame>(*route_.fallback, workspace);
    for (size_t index = 0; index < inputs_.size(); ++index) {
      const Value& value = frame[region_.inputs[index]];
      fallback_->SetInput(index, value.view, value.buffer);
    }
    const std::span<const TensorView> results = fallback_->Run();
    for (size_t index = 0; index < results.size(); ++index) {
      const TensorView& result = results[index];
      std::memcpy(frame.Allocate(region_.outputs[index], result.shape).view.data, result.data, result.bytes());
    }
  }

  const Region& region_;
  Region::Route route_;
  std::optional<BindingCache> bindings_;  ///< Set while the route is the region's own device.
  bool succeeded_ = false;                ///< On this route.
  std::unique_ptr<Frame> fallback_;
  std::vector<TensorView> input_views_;
  std::vector<Location> inputs_;
  std::vector<Location> outputs_;
};

}  // namespace

std::unique_ptr<StepRunner> Region::MakeRunner() const { return std::make_unique<RegionRunner>(*this); }

}  // namespace triga
