#include "runtime/chip_extras.h"

#include <algorithm>

#include "base/as_text.h"
#include "base/hash.h"
#include "base/text.h"
#include "device/device_name.h"
#include "formats/package/graph_codec.h"

namespace triga {
namespace {

/// Nothing unless there is one for each node.
std::optional<std::vector<std::string>> DecodeAnswers(const Blob& kept, const Graph& graph) {
  if (!kept) return std::nullopt;
  const std::vector<std::string_view> answers = Split(AsText(kept.bytes()), '\0');
  if (answers.size() != graph.nodes.size()) return std::nullopt;
  return std::vector<std::string>(answers.begin(), answers.end());
}

/// With the package's answers a board cuts the regions that the host compiled, and needs no compiler to do so.
std::vector<std::string> KeptOrNewAnswers(const SessionOptions& options, const Driver& driver, const DeviceInfo& device,
                                          const Graph& graph) {
  const std::string key = RegionKey(graph);
  if (const package::Extra* packaged = FindExtra(options.extras, device, kAnswersKind, key)) {
    if (auto answers = DecodeAnswers(packaged->data, graph)) return *answers;
  }
  if (options.cache_key.empty()) return driver.Refusals(graph);
  const std::string name =
      fmt::format("{}/answers of {}/{}/{}/{}", options.cache_key, device.name, device.hardware, device.version, key);
  if (auto answers = DecodeAnswers(options.cache.Find(name), graph)) return *answers;
  std::vector<std::string> answers = driver.Refusals(graph);
  options.cache.Store(name, std::vector{EncodeAnswers(answers)});
  return answers;
}

}  // namespace

package::Extra ExtraFor(const DeviceInfo& device, std::string_view kind, std::string key, Blob data) {
  return {.kind = std::string(kind),
          .device = std::string(DriverOf(device.name)),
          .target = device.hardware,
          .key = std::move(key),
          .data = std::move(data)};
}

const package::Extra* FindExtra(std::span<const package::Extra> extras, const DeviceInfo& device, std::string_view kind,
                                std::optional<std::string_view> key) {
  const package::Extra wanted = ExtraFor(device, kind, {}, {});
  const auto found = std::ranges::find_if(extras, [&](const package::Extra& extra) {
    return extra.kind == kind && extra.device == wanted.device && extra.target == wanted.target &&
           (!key || extra.key == *key);
  });
  return found != extras.end() ? &*found : nullptr;
}

std::string RegionKey(const Graph& region) {
  return fmt::format("{:016x}", Hash(package::EncodeGraph(region).structure.bytes()));
}

Blob FindVendorProgram(std::span<const package::Extra> extras, const DeviceInfo& device, const Graph& region) {
  if (!FindExtra(extras, device, kRegionKind)) return {};
  const std::string key = RegionKey(region);
  for (const std::string_view kind : {kRegionKind, kTappedRegionKind}) {
    if (const package::Extra* program = FindExtra(extras, device, kind, key)) return program->data;
  }
  return {};
}

Blob EncodeAnswers(std::span<const std::string> refusals) {
  const std::string joined = Join(refusals, {"\0", 1});
  return Blob::Copy(std::as_bytes(std::span(joined)));
}

std::vector<std::string> RefusalsWithExtras(const SessionOptions& options, const Driver& driver,
                                            const DeviceInfo& device, const Graph& graph) {
  const std::span<const package::Extra> extras = options.extras;
  if (device.offline_only && !FindExtra(extras, device, kRegionKind)) {
    return {graph.nodes.size(),
            fmt::format("it has no compiler; give it a package from `triga compile --target {}`", device.hardware)};
  }
  std::vector<std::string> refusals =
      device.slow_answers ? KeptOrNewAnswers(options, driver, device, graph) : driver.Refusals(graph);
  if (!FindExtra(extras, device, kFindingKind)) return refusals;
  for (size_t node = 0; node < refusals.size(); ++node) {
    for (const Origin& origin : graph.nodes[node].origins) {
      const package::Extra* finding = FindExtra(extras, device, kFindingKind, origin.name);
      if (!finding || !refusals[node].empty()) continue;
      refusals[node] = AsText(finding->data.bytes());
    }
  }
  return refusals;
}

}  // namespace triga
