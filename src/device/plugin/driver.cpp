#include "device/plugin/driver.h"

#include <algorithm>

#include "base/error.h"
#include "device/plugin/call.h"
#include "device/plugin/graph_view.h"
#include "device/plugin/region.h"

namespace triga::plugin {
namespace {

bool HasUnknownShape(const Graph& graph, const Node& node) {
  const auto unknown = [&](TensorId id) { return id != kNone && !graph[id].shape.known(); };
  return std::ranges::any_of(node.inputs, unknown) || std::ranges::any_of(node.outputs, unknown);
}

class PluginDriver final : public Driver {
 public:
  explicit PluginDriver(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  DeviceInfo Describe() const override { return device_->Describe(); }

  std::vector<std::string> Refusals(const Graph& graph) const override {
    std::vector<std::string> refusals(graph.nodes.size(), "the driver does not know this operator");
    const GraphView view(graph, Weights::kHidden);
    Call call(device_->identity().name);
    call.refusals = refusals;
    call.Check(device_->calls().supports(&call, device_->handle(), view.get()), "say what it supports");
    if (!Describe().fixed_shapes) return refusals;
    for (size_t i = 0; i < refusals.size(); ++i) {
      if (refusals[i].empty() && HasUnknownShape(graph, graph.nodes[i])) {
        refusals[i] = "the device needs fixed shapes; give them with `triga compile --shape`";
      }
    }
    return refusals;
  }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region,
                                          const PrepareOptions& options) const override {
    return PrepareRegion(*device_, std::move(region), options);
  }

  std::shared_ptr<Buffer> Allocate(size_t size) const override {
    if (device_->calls().allocate_memory) return device_->Allocate(size);
    return device_->calls().import_memory ? AllocateSharedBuffer(size) : AllocateHostBuffer(size);
  }

 private:
  std::shared_ptr<Device> device_;
};

}  // namespace

std::unique_ptr<Driver> OpenDriver(const PluginDevice& device, const DriverOptions& options) {
  const auto opened = std::make_shared<Device>(device, options);
  if (!opened->target().empty()) {
    const std::vector<std::string> targets = opened->Describe().targets;
    if (std::ranges::find(targets, opened->target()) == targets.end()) {
      InvalidArgument("{} cannot compile for \"{}\" here; its targets are: {}", device.name, opened->target(),
                      targets.empty() ? "none" : Join(targets));
    }
  }
  return std::make_unique<PluginDriver>(opened);
}

}  // namespace triga::plugin
