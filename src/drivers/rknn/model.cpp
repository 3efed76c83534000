#include "drivers/rknn/model.h"

#include <algorithm>
#include <cstring>

#include "base/cancellation.h"
#include "base/clock.h"
#include "base/error.h"
#include "device/plugin/driver_side.h"
#include "drivers/rknn/exchange.h"
#include "drivers/rknn/profile.h"
#include "drivers/rknn/release.h"

namespace triga::rknn {
namespace {

/// What would make the library fail without a word, or crash, is refused before it sees the blob.
void RequireRunnable(const Program& program, const Npu& npu) {
  if (program.chip != npu.chip().name) {
    Fail(ErrorCode::kDevice, "it is for {}; make the package again with `triga compile --target {}`", program.chip,
         npu.chip().name);
  }
  if (program.blob.size() < 4 || program.blob.size() > UINT32_MAX || std::memcmp(program.blob.data(), "RKNN", 4) != 0) {
    Fail(ErrorCode::kDevice, "it holds no .rknn file; make the package again with `triga compile --target`");
  }
  const Release library = ParseRelease(npu.library_version());
  if (library != Release{} && library < ParseRelease(program.toolkit)) {
    Fail(ErrorCode::kDevice,
         "toolkit {0} made it, and the board's library is only {1}; install version {0} or later of {2}",
         program.toolkit, npu.library_version(), kWhereToGetLibrary);
  }
}

uint32_t PriorityFlag(int32_t priority) {
  return priority == TRIGA_DRIVER_PRIORITY_HIGH  ? abi::kHighPriority
         : priority == TRIGA_DRIVER_PRIORITY_LOW ? abi::kLowPriority
                                                 : abi::kMediumPriority;
}

/// A blob, with a context for each core that it has run on.
class Model final : public LoadedRegion {
 public:
  Model(triga_driver_call& call, const Device& device, const triga_driver_region& region)
      : npu_(device.npu()),
        region_(region),
        program_(DecodeProgram({static_cast<const std::byte*>(region.program), region.program_bytes})),
        masks_(device.model_masks),
        zero_copy_(device.settings.zero_copy),
        latest_(npu_.NextTurn() % masks_.size()) {
    RequireRunnable(program_, npu_);
    InstanceOn(call, latest_, false);
  }

  void Run(triga_driver_call& call, const triga_driver_run& run) override {
    // The core of the last run is preferred, so that a model gets more contexts only if it needs them.
    const Cores::Loan cores(npu_.cores(), masks_, latest_, region_.priority);
    CheckCancellation(call);
    latest_ = cores.choice();
    const Instance& instance = InstanceOn(call, cores.choice(), run.profile != 0);
    const double start = Now();
    const bool converted_inputs = instance.exchange->Send(run);
    const double sent = Now();
    instance.context->Call("run the model", &abi::Functions::run, nullptr);
    const double ran = Now();
    const bool converted_outputs = instance.exchange->Receive(run);
    const double received = Now();
    if (!run.profile) return;
    if (converted_inputs) plugin::Report(call, "convert inputs", {}, sent - start);
    ReportTimes(call, *instance.context, ran - sent);
    if (converted_outputs) plugin::Report(call, "convert outputs", {}, received - ran);
  }

 private:
  struct Instance {
    std::shared_ptr<const Context> context;
    std::unique_ptr<Exchange> exchange;
  };

  /// Only whoever holds those cores touches an instance. Timing the layers slows a context, so that has its own.
  const Instance& InstanceOn(triga_driver_call& call, size_t choice, bool timed) {
    Instance& instance = instances_[choice][timed];
    while (!instance.exchange) {
      instance.context = nullptr;
      instance.context = npu_.Load(program_.blob, PriorityFlag(region_.priority) | (timed ? abi::kTimeLayers : 0u));
      const Context& context = *instance.context;
      const MatchedPorts ports = MatchPorts(context, program_, *region_.graph);
      // A chip with one core refuses every mask.
      if (npu_.chip().cores > 1) context.Call("choose cores", &abi::Functions::set_core_mask, masks_[choice]);
      const bool bindable =
          std::ranges::all_of(ports.inputs, [](const MatchedPort& input) { return bool(input.native); });
      instance.exchange =
          zero_copy_ && bindable ? TryZeroCopy(call, context, ports) : MakeCopyingExchange(context, ports);
    }
    return instance;
  }

  /// After a failure the context may be half bound, so copying needs another.
  std::unique_ptr<Exchange> TryZeroCopy(triga_driver_call& call, const Context& context,
                                        const MatchedPorts& ports) try {
    return MakeZeroCopyExchange(context, ports);
  } catch (const Error& error) {
    call.log(&call, TRIGA_DRIVER_LOG_INFO, fmt::format("a region's tensors will be copied: {}", error.what()).c_str());
    zero_copy_ = false;
    return nullptr;
  }

  void ReportTimes(triga_driver_call& call, const Context& context, double seconds) const {
    abi::LayerTimes times{};
    if (context.Ask(abi::Question::kLayerTimes, times) && times.table != nullptr &&
        ReportLayers(call, {times.table, strnlen(times.table, times.length)}, *region_.graph)) {
      return;
    }
    plugin::ReportWholeRegion(call, *region_.graph, seconds);
  }

  Npu& npu_;
  const triga_driver_region& region_;
  Program program_;
  std::span<const uint32_t> masks_;
  std::atomic<bool> zero_copy_;
  std::atomic<size_t> latest_;  ///< An index of `masks_`.
  Instance instances_[kMostCores][2];
};

}  // namespace

std::unique_ptr<LoadedRegion> LoadModel(triga_driver_call& call, const Device& device,
                                        const triga_driver_region& region) {
  return std::make_unique<Model>(call, device, region);
}

}  // namespace triga::rknn
