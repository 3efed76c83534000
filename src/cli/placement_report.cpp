#include "cli/placement_report.h"

namespace triga::cli {
namespace {

constexpr size_t kMostNodesListed = 3;

std::string RegionText(const std::vector<Origin>& nodes) {
  std::vector<std::string> names;
  for (const Origin& node : nodes) names.push_back(fmt::format("{} \"{}\"", node.type, node.name));
  return names.size() <= kMostNodesListed ? Join(names) : fmt::format("{} to {}", names.front(), names.back());
}

}  // namespace

Json NamesJson(std::span<const Origin> nodes) {
  return Json::List(nodes, [](const Origin& node) { return node.name; });
}

Table PlacementTable(std::span<const PlacedRegion> placement) {
  Table table("lrl");
  for (const PlacedRegion& region : placement) {
    table.AddRow({region.device, CountText(region.nodes.size(), "node"), RegionText(region.nodes)});
    if (!region.reason.empty()) table.AddRow({"", "", region.reason});
  }
  return table;
}

Json PlacementJson(std::span<const PlacedRegion> placement) {
  return Json::List(placement, [](const PlacedRegion& region) {
    return Json::Object({{"device", region.device}, {"nodes", NamesJson(region.nodes)}, {"reason", region.reason}});
  });
}

}  // namespace triga::cli
