#include "analysis/tune/packaged_regions.h"

#include <algorithm>

namespace triga {

PackagedRegions::PackagedRegions(const Graph& graph, std::span<const Device> devices, int device, int host,
                                 SessionOptions options)
    : graph_(graph), devices_(devices), device_(device), host_(host), options_(std::move(options)) {
  options_.pins.clear();
  ThreadPool threads(1);
  const Device as_compiled[] = {devices[device], devices[host]};
  const std::vector<NodePlace> places = PlaceByPreference(graph, {as_compiled, options_, threads});
  for (const NodePlace& place : places) floating_.push_back(place.floating);
  regions_ = Partition(graph, places);
  std::erase_if(regions_, [](const GraphPart& part) { return part.device != 0; });
}

void PackagedRegions::Narrow(std::vector<std::string>& refusals) const {
  std::vector<std::string_view> reasons(refusals.size(), "the package has no program for it");
  const auto is_refused = [&](NodeId node) { return !floating_[node] && !refusals[node].empty(); };
  for (const GraphPart& region : regions_) {
    const bool usable = std::ranges::none_of(region.nodes, is_refused);
    for (const NodeId node : region.nodes) reasons[node] = usable ? "" : "its program holds a node that must stay off";
  }
  for (size_t node = 0; node < refusals.size(); ++node) {
    if (refusals[node].empty()) refusals[node] = reasons[node];
  }
}

void PackagedRegions::MakeWhole(std::vector<int>& device_of) const {
  for (const GraphPart& region : regions_) {
    const auto has = [&](NodeId node) { return device_of[node] == device_; };
    const bool takes = 2 * std::ranges::count_if(region.nodes, has) > std::ssize(region.nodes);
    for (const NodeId node : region.nodes) {
      if (takes != has(node)) device_of[node] = takes ? device_ : host_;
    }
  }
}

bool PackagedRegions::Serve(const Plan& plan) const {
  ThreadPool threads(1);
  const auto places = PlaceByPlan(graph_, {devices_, options_, threads}, plan);
  return places && std::ranges::all_of(Partition(graph_, *places), [&](const GraphPart& part) {
           return part.device != device_ || std::ranges::count(regions_, part.nodes, &GraphPart::nodes) > 0;
         });
}

}  // namespace triga
