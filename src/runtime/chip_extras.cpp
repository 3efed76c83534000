#include "runtime/chip_extras.h"

#include <algorithm>

#include "base/hash.h"
#include "formats/package/graph_codec.h"

namespace triga {

package::Extra ExtraFor(const DeviceInfo& device, std::string_view kind, std::string key, Blob data) {
  return {.kind = std::string(kind),
          .device = device.name.substr(0, device.name.find(':')),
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

std::vector<std::string> RefusalsWithExtras(std::span<const package::Extra> extras, const Driver& driver,
                                            const DeviceInfo& device, const Graph& graph) {
  if (device.offline_only && !FindExtra(extras, device, kRegionKind)) {
    return {graph.nodes.size(),
            fmt::format("it has no compiler; give it a package from `triga compile --target {}`", device.hardware)};
  }
  std::vector<std::string> refusals = driver.Refusals(graph);
  if (!FindExtra(extras, device, kFindingKind)) return refusals;
  for (size_t node = 0; node < refusals.size(); ++node) {
    for (const Origin& origin : graph.nodes[node].origins) {
      const package::Extra* finding = FindExtra(extras, device, kFindingKind, origin.name);
      if (!finding || !refusals[node].empty()) continue;
      refusals[node].assign(reinterpret_cast<const char*>(finding->data.bytes().data()), finding->data.size());
    }
  }
  return refusals;
}

}  // namespace triga
