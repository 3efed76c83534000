#include "compiler/targets/regions.h"

#include <algorithm>

#include "base/hash.h"
#include "base/log.h"
#include "compiler/targets/overflow.h"
#include "runtime/chip_extras.h"
#include "runtime/support.h"
#include "runtime/taps.h"

namespace triga {
namespace {

/// What one compiler has made of a model, as it was cut.
struct Attempt {
  std::vector<package::Extra> programs;
  std::vector<Rejection> rejections;
  std::vector<PlacedRegion> placement;
  std::map<std::string, uint64_t> weights;  ///< The hash of each region's, by its key.
};

/// Keeps what a compiler makes of each region that a session hands it.
class Recorder final : public Driver {
 public:
  Recorder(const Driver& compiler, std::string_view kind, Attempt& attempt)
      : compiler_(compiler), info_(compiler.Describe()), kind_(kind), attempt_(attempt) {}

  DeviceInfo Describe() const override { return info_; }
  std::vector<std::string> Refusals(const Graph& graph) const override {
    std::vector<std::string> refusals = compiler_.Refusals(graph);
    if (info_.slow_answers) Keep(kAnswersKind, RegionKey(graph), EncodeAnswers(refusals));
    return refusals;
  }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region,
                                          const PrepareOptions& options) const override try {
    std::unique_ptr<PreparedRegion> compiled = compiler_.Prepare(region, options);
    const std::string key = RegionKey(*region);
    RequireOwnKey(key, *region);
    Keep(kind_, key, compiled->Save().at(0));
    return compiled;
  } catch (const RejectedNodes& rejected) {
    // The session goes on, so that one attempt finds what is wrong in every region.
    attempt_.rejections.insert(attempt_.rejections.end(), rejected.rejections().begin(), rejected.rejections().end());
    return std::make_unique<ProgramForTarget>(Blob());
  } catch (const Error& error) {
    // As a device's failure, the session would quietly move the region elsewhere.
    Unsupported("{} cannot compile for {}: {}", info_.name, info_.hardware, error.what());
  }

 private:
  /// It goes by the weights and not by the programs, since a vendor need not compile a region the same way twice.
  void RequireOwnKey(const std::string& key, const Graph& region) const {
    uint64_t weights = 0;
    for (const Tensor& tensor : region.tensors) {
      if (tensor.constant()) weights = Hash(tensor.data.bytes(), weights);
    }
    if (attempt_.weights.try_emplace(key, weights).first->second != weights) {
      Unsupported("two parts of the model differ only in their weights; give their nodes distinct names");
    }
  }

  void Keep(std::string_view kind, const std::string& key, const Blob& data) const {
    if (!FindExtra(attempt_.programs, info_, kind, key)) attempt_.programs.push_back(ExtraFor(info_, kind, key, data));
  }

  const Driver& compiler_;
  DeviceInfo info_;
  std::string_view kind_;
  Attempt& attempt_;
};

Attempt TryCompiler(const Model& model, const Driver& compiler, bool taps, const quantize::Host& host) {
  Attempt attempt;
  const auto record = [&](Model variant, std::string_view kind) {
    const Drivers drivers = {std::make_shared<Recorder>(compiler, kind, attempt), host.drivers[0]};
    return Session(std::move(variant), drivers, host.session).Placement();
  };
  attempt.placement = record(model, kRegionKind);
  if (taps && attempt.rejections.empty()) record(WithTaps(model, LayerResults(model.graph)), kTappedRegionKind);
  return attempt;
}

/// Returns whether any is new.
bool AddFindings(const DeviceInfo& device, std::span<const Rejection> rejections, std::vector<package::Extra>& extras) {
  const size_t before = extras.size();
  for (const auto& [origins, reason] : rejections) {
    for (const Origin& origin : origins) {
      if (FindExtra(extras, device, kFindingKind, origin.name)) continue;
      Log(LogLevel::kInfo, "{} \"{}\" stays off {}: {}", origin.type, origin.name, device.hardware, reason);
      extras.push_back(ExtraFor(device, kFindingKind, origin.name, Blob::Copy(std::as_bytes(std::span(reason)))));
    }
  }
  return extras.size() > before;
}

/// Narrows the regions, by adding findings to the host's session, until the compiler takes them all.
std::vector<package::Extra> CompileNarrowing(const Model& model, const Driver& compiler, bool taps,
                                             quantize::Host& host) {
  const DeviceInfo device = compiler.Describe();
  Attempt attempt = TryCompiler(model, compiler, taps, host);
  while (!attempt.rejections.empty()) {
    if (!AddFindings(device, attempt.rejections, host.session.extras)) {
      Unsupported("{} cannot compile for {}: {}", device.name, device.hardware, attempt.rejections[0].reason);
    }
    attempt = TryCompiler(model, compiler, taps, host);
  }
  if (!FindExtra(attempt.programs, device, kRegionKind)) {
    Unsupported("{} can run no part of the model: {}", device.hardware,
                attempt.placement.empty() ? "it has no nodes" : attempt.placement.front().reason);
  }
  return std::move(attempt.programs);
}

}  // namespace

std::vector<package::Extra> CompileRegions(const Model& model, const Targets& targets, const quantize::Options& samples,
                                           const quantize::Host& host) {
  for (const package::Extra& finding : targets.findings) {
    if (!HasNodeCalled(model.graph, finding.key)) {
      InvalidArgument("the plan is for another model: this one has no node \"{}\"", finding.key);
    }
  }
  quantize::Host board = host;
  board.session.extras = targets.findings;
  board.session.pins.clear();
  std::optional<std::vector<Rejection>> overflows;
  std::vector<package::Extra> programs;
  for (const std::shared_ptr<const Driver>& compiler : targets.compilers) {
    if (const DeviceInfo device = compiler->Describe(); device.always_fp16) {
      if (!overflows) overflows = FindFp16Overflows(model, samples, host);
      AddFindings(device, *overflows, board.session.extras);
    }
    std::ranges::move(CompileNarrowing(model, *compiler, targets.taps, board), std::back_inserter(programs));
  }
  std::ranges::move(programs, std::back_inserter(board.session.extras));
  return std::move(board.session.extras);
}

}  // namespace triga
