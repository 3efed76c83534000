#include "api/tune.h"

#include <algorithm>

#include "base/as_text.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/os/cores.h"
#include "base/os/real_path.h"
#include "formats/package/graph_codec.h"
#include "formats/package/name.h"
#include "formats/package/package.h"
#include "runtime/chip_extras.h"
#include "runtime/shape_list.h"

namespace triga {
namespace {

constexpr const char* kPlanKind = "plan";

/// A package's entry for the plan, without it. Its key names everything on which the measurements depend.
package::Extra PlanEntry(const Graph& graph, const Drivers& drivers, const OpenOptions& options) {
  std::vector<std::string> hardware;
  std::vector<std::string> conditions;
  for (const auto& driver : drivers) {
    const DeviceInfo info = driver->Describe();
    hardware.push_back(fmt::format("{} ({})", info.name, info.hardware));
    conditions.push_back(
        fmt::format("{} {} {} {}", hardware.back(), info.version, info.library_version, info.core_version));
  }
  for (const auto& [key, value] : options.device_options) conditions.push_back(fmt::format("option {}={}", key, value));
  const SessionOptions& session = options.session;
  for (const auto& [name, device] : session.pins) conditions.push_back(fmt::format("pin {}={}", name, device));
  conditions.push_back(fmt::format("{} threads, fp16 {}, {}",
                                   session.threads != 0 ? session.threads : os::DefaultThreads(), session.allow_fp16,
                                   session.performance));
  std::ranges::sort(hardware);
  std::ranges::sort(conditions);
  const uint64_t key = Hash(Join(conditions, "\n"), Hash(package::EncodeGraph(graph).structure.bytes()));
  return {.kind = kPlanKind, .target = Join(hardware), .key = fmt::format("{:016x}", key)};
}

auto IsEntry(const package::Extra& entry) {
  return [&entry](const package::Extra& other) { return other.kind == entry.kind && other.key == entry.key; };
}

std::string NameInCache(const package::Extra& entry) { return "plan " + entry.key; }

/// An entry that says that the cache may have a plan for the graph, so that opening other models need not hash theirs.
std::string HintInCache(const Graph& graph) { return fmt::format("plans of {} nodes", graph.nodes.size()); }

/// Notes the nodes that devices without a compiler get wrong, for the host to compile around.
void AddFindings(const Tuning& tuning, const Drivers& drivers, std::vector<package::Extra>& extras) {
  for (const auto& driver : drivers) {
    const DeviceInfo info = driver->Describe();
    for (const auto& [device, nodes, reason] : tuning.findings) {
      if (!info.offline_only || device != info.name || nodes.empty()) continue;
      if (FindExtra(extras, info, kFindingKind, nodes[0].name)) continue;
      extras.push_back(ExtraFor(info, kFindingKind, nodes[0].name, Blob::Copy(std::as_bytes(std::span(reason)))));
    }
  }
}

}  // namespace

Tuning TuneModel(const std::string& source, LoadedModel loaded, const OpenOptions& options,
                 std::span<const TensorView> inputs, const TuneSettings& settings) {
  const auto& [seconds, destination] = settings;
  if (loaded.format != "package" && os::IsSameFile(source, destination)) {
    InvalidArgument("{} is the model itself, and would be lost; give the package another name", destination);
  }
  package::CheckName(destination);
  const Drivers drivers = OpenDevicesFor(loaded, options);
  const auto needs_fixed_shapes = [](const auto& driver) { return driver->Describe().fixed_shapes; };
  if (ShapeListOf(loaded.model).size() > 0 && std::ranges::any_of(drivers, needs_fixed_shapes)) {
    Unsupported("a list of shapes cannot be tuned for a device that needs fixed ones; tune a package of one shape");
  }
  OptimizeOnce(loaded);
  SessionOptions session = options.session;
  session.cache = Cache::OfUser();
  session.extras = loaded.extras;
  Tuning tuning = Tune(loaded.model, drivers, session, inputs, {seconds, OpenDevice("reference"), OpenDevice("cpu")});

  package::Extra entry = PlanEntry(loaded.model.graph, drivers, options);
  const std::string text = EncodePlan(tuning.plan);
  entry.data = Blob::Copy(std::as_bytes(std::span(text)));
  if (destination.empty()) {
    session.cache.Store(NameInCache(entry), {&entry.data, 1});
    session.cache.Store(HintInCache(loaded.model.graph), {&entry.data, 1});
    if (!session.cache.Find(NameInCache(entry))) {
      Fail(ErrorCode::kFile,
           "the plan cannot be kept, since the cache cannot be written; write it to a package instead");
    }
  } else {
    std::erase_if(loaded.extras, IsEntry(entry));
    loaded.extras.push_back(std::move(entry));
    AddFindings(tuning, drivers, loaded.extras);
    package::Write(destination, std::move(loaded.model), std::move(loaded.extras));
  }
  return tuning;
}

std::optional<Plan> FindPlan(const LoadedModel& loaded, const Drivers& drivers, const OpenOptions& options) {
  const Cache cache = Cache::OfUser();
  const auto is_plan = [](const package::Extra& extra) { return extra.kind == kPlanKind; };
  if (std::ranges::none_of(loaded.extras, is_plan) && !cache.Find(HintInCache(loaded.model.graph))) return std::nullopt;
  const package::Extra entry = PlanEntry(loaded.model.graph, drivers, options);
  Blob text = cache.Find(NameInCache(entry));
  const auto packaged = std::ranges::find_if(loaded.extras, IsEntry(entry));
  if (!text && packaged != loaded.extras.end()) text = packaged->data;
  return text ? DecodePlan(AsText(text.bytes())) : std::nullopt;
}

}  // namespace triga
