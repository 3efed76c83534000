#include "runtime/region.h"

#include <algorithm>

#include "base/clock.h"
#include "base/log.h"
#include "base/version.h"
#include "ir/shape_resolver.h"
#include "runtime/chip_extras.h"

namespace triga {
namespace {

constexpr double kFirstPause = 0.05;
constexpr double kLongestPause = 60;
/// A device that hangs, or compiles for long and then fails, may cost at most about a tenth of the time.
constexpr double kPausePerWastedSecond = 10;

/// Everything on which what a driver saves may depend; empty if nothing is to be kept.
std::string SavedName(const Step& step) {
  const Environment& environment = step.plan().environment;
  const DeviceInfo& info = step.device().info;
  return Subkey(step.plan().cache_key,
                fmt::format("triga {}/{}/{}/{}/fp16 {}/{}/{} threads/{}", Version(), info.name, info.hardware,
                            info.version, environment.options.allow_fp16, environment.options.performance,
                            environment.threads.size(), Join(step.plan().methods)));
}

/// Null if there is nothing in `options.saved`, or if the driver rejects it and can do without.
std::unique_ptr<PreparedRegion> PrepareSaved(const Device& device, const std::shared_ptr<const Graph>& graph,
                                             const PrepareOptions& options, std::string_view source) try {
  return options.saved ? device.driver->Prepare(graph, options) : nullptr;
} catch (const Error& error) {
  if (error.code() != ErrorCode::kDevice || device.info.offline_only) throw;
  Log(LogLevel::kInfo, "{} prepares a region anew, in place of the {} one: {}", device.info.name, source, error.what());
  return nullptr;
}

/// From what the package or the cache has, if the driver takes it; otherwise from the graph, keeping the result.
std::unique_ptr<PreparedRegion> PrepareThroughCache(const Step& step, const std::shared_ptr<const Graph>& graph) {
  const SessionOptions& session = step.plan().environment.options;
  const Device& device = step.device();
  PrepareOptions options{.saved = FindVendorProgram(session.extras, device.info, *graph),
                         .threads = step.plan().environment.threads,
                         .cache = session.cache,
                         .allow_fp16 = session.allow_fp16,
                         .performance = session.performance,
                         .priority = session.priority,
                         .methods = step.plan().methods};
  if (auto packaged = PrepareSaved(device, graph, options, "packaged")) return packaged;
  if (device.info.offline_only) {
    Fail(ErrorCode::kDevice,
         "it has no compiler, and the package has no program for this region; compile the model again with the same "
         "driver options and shapes, with --plan after tuning, or with --taps to compare layers");
  }
  const std::string name = SavedName(step);
  options.saved = name.empty() ? Blob() : session.cache.Find(name);
  if (auto cached = PrepareSaved(device, graph, options, "cached")) return cached;
  options.saved = {};
  std::unique_ptr<PreparedRegion> prepared = device.driver->Prepare(graph, options);
  if (const std::vector<Blob> pieces = name.empty() ? std::vector<Blob>() : prepared->Save(); !pieces.empty()) {
    session.cache.Store(name, pieces);
  }
  return prepared;
}

}  // namespace

Region::Region(Graph graph, StepPlan plan) : Step(std::move(plan)), graph_(std::make_shared<Graph>(std::move(graph))) {
  const ShapeResolver resolver(*graph_);
  for (size_t index = 0; index < graph_->inputs.size(); ++index) needs_value_.push_back(resolver.NeedsValue(index));
}

void Region::Prepare() {
  if (const Route route = FindRoute(); route.prepared) growths_ = route.prepared->Growths();
  for (const Tensor& tensor : graph_->tensors) tensor.data.Evict();
  const bool last_resort = device().host() && plan().fallbacks.empty();
  if (last_resort && !device().info.isolated) graph_.reset();
}

void Region::Describe(std::vector<PlacedRegion>& regions) const {
  const std::lock_guard lock(mutex_);
  if (prepared_ || !fallback_) {
    regions.insert(regions.end(), plan().report.begin(), plan().report.end());
    return;
  }
  const size_t first = regions.size();
  fallback_->Describe(regions);
  for (PlacedRegion& region : std::span(regions).subspan(first)) {
    region.reason = failure_->what() + (region.reason.empty() ? "" : "; " + region.reason);
    region.failed_over = true;
  }
}

Region::Route Region::FindRoute() const {
  const std::lock_guard lock(mutex_);
  if (!prepared_ && (!fallback_ || Now() >= retry_time_)) TryDevice();
  return prepared_ ? Route{.prepared = prepared_, .epoch = epoch_} : FallbackRoute(*failure_);
}

Region::Route Region::ReportFailure(uint64_t epoch, const Error& error, double seconds) const {
  const std::lock_guard lock(mutex_);
  const Error failure = error.At(device().info.name + " failed");
  if (!graph_) throw Error(failure);
  // Otherwise another request has met the same failure, and the device may even be back.
  if (epoch == epoch_) MarkFailed(failure, seconds);
  return FallbackRoute(failure);
}

void Region::ReportSuccess() const {
  const std::lock_guard lock(mutex_);
  if (pause_ != 0) Log(LogLevel::kInfo, "{} has recovered, and has its work back", device().info.name);
  pause_ = 0;
}

void Region::TryDevice() const {
  const double start = Now();
  try {
    prepared_ = PrepareThroughCache(*this, graph_);
    ++epoch_;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDevice) throw;
    MarkFailed(error.At(device().info.name + " failed"), Now() - start);
  }
}

void Region::MarkFailed(const Error& error, double seconds) const {
  Log(LogLevel::kWarning, "{}; its work moves to the next allowed device, if there is one", error.what());
  prepared_.reset();
  failure_ = error;
  pause_ = std::clamp(2 * pause_, kFirstPause, kLongestPause);
  retry_time_ = Now() + std::max(pause_, kPausePerWastedSecond * seconds);
  ++epoch_;
}

Region::Route Region::FallbackRoute(const Error& error) const {
  if (!fallback_) {
    Environment rest = plan().environment;
    rest.devices = plan().fallbacks;
    if (rest.devices.empty()) throw Error(error);
    try {
      fallback_ = std::make_unique<Program>(*graph_, rest, Subkey(plan().cache_key, "fallback"));
    } catch (const Error& refusal) {
      if (refusal.code() != ErrorCode::kUnsupported && refusal.code() != ErrorCode::kDevice) throw;
      Fail(ErrorCode::kDevice, "{}; and then {}", error.what(), refusal.what());
    }
  }
  return {.fallback = fallback_.get(), .epoch = epoch_};
}

}  // namespace triga
