#include "compiler/targets/regions.h"

#include <algorithm>

#include "base/error.h"
#include "runtime/chip_extras.h"
#include "runtime/support.h"
#include "runtime/taps.h"

namespace triga {
namespace {

/// Keeps what a compiler makes of each region that a session hands it.
class Recorder final : public Driver {
 public:
  Recorder(const Driver& compiler, std::string_view kind, std::vector<package::Extra>& extras)
      : compiler_(compiler), info_(compiler.Describe()), kind_(kind), extras_(extras) {}

  DeviceInfo Describe() const override { return info_; }
  std::vector<std::string> Refusals(const Graph& graph) const override { return compiler_.Refusals(graph); }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region,
                                          const PrepareOptions& options) const override try {
    std::unique_ptr<PreparedRegion> compiled = compiler_.Prepare(region, options);
    Keep(RegionKey(*region), compiled->Save().at(0));
    return compiled;
  } catch (const Error& error) {
    // As a device's failure, the session would quietly move the region elsewhere.
    Unsupported("{} cannot compile for {}: {}", info_.name, info_.hardware, error.what());
  }

 private:
  void Keep(const std::string& key, const Blob& program) const {
    const package::Extra* same = FindExtra(extras_, info_, kind_, key);
    if (!same) {
      extras_.push_back(ExtraFor(info_, kind_, key, program));
    } else if (!std::ranges::equal(same->data.bytes(), program.bytes())) {
      Unsupported("two parts of the model differ only in their weights; give their nodes distinct names");
    }
  }

  const Driver& compiler_;
  DeviceInfo info_;
  std::string_view kind_;
  std::vector<package::Extra>& extras_;
};

}  // namespace

std::vector<package::Extra> CompileRegions(const Model& model, const Targets& targets,
                                           const std::shared_ptr<const Driver>& cpu, SessionOptions options) {
  for (const package::Extra& finding : targets.findings) {
    if (!HasNodeCalled(model.graph, finding.key)) {
      InvalidArgument("the plan is for another model: this one has no node \"{}\"", finding.key);
    }
  }
  std::vector<package::Extra> extras = options.extras = targets.findings;
  options.pins.clear();
  for (const std::shared_ptr<const Driver>& compiler : targets.compilers) {
    const auto record = [&](Model variant, std::string_view kind) {
      return Session(std::move(variant), {std::make_shared<Recorder>(*compiler, kind, extras), cpu}, options)
          .Placement();
    };
    const std::vector<PlacedRegion> placement = record(model, kRegionKind);
    if (const DeviceInfo device = compiler->Describe(); !FindExtra(extras, device, kRegionKind)) {
      Unsupported("{} can run no part of the model: {}", device.hardware,
                  placement.empty() ? "it has no nodes" : placement.front().reason);
    }
    if (targets.taps) record(WithTaps(model, LayerResults(model.graph)), kTappedRegionKind);
  }
  return extras;
}

}  // namespace triga
