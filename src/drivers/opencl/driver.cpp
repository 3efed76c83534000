#include "drivers/opencl/driver.h"

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/whole_number.h"
#include "drivers/opencl/host/mapped_buffer.h"
#include "drivers/opencl/lowering/operators.h"
#include "drivers/opencl/region.h"
#include "ir/ops/reshaping.h"

namespace triga::opencl {
namespace {

struct Settings {
  explicit Settings(const DriverOptions& options) {
    for (const auto& [key, value] : options) {
      if (key == "library") {
        library = value;
      } else if (key == "weights") {
        if (value != "buffers" && value != "images")
          InvalidArgument("opencl.weights is buffers or images, not \"{}\"", value);
        images = value == "images";
      } else if (key == "tuning_seconds") {
        tuning_seconds = WholeNumber<unsigned>(value);
        if (!tuning_seconds) InvalidArgument("opencl.tuning_seconds is a whole number from 0 up, not \"{}\"", value);
      } else {
        InvalidArgument("opencl has no option \"{}\"; it has library, tuning_seconds and weights", key);
      }
    }
  }

  std::string library;
  std::optional<bool> images;
  std::optional<double> tuning_seconds;
};

/// The nodes that are resolved with the shapes however the graph is cut: those that follow from shapes and constants.
std::vector<bool> ResolvedInAnyRegion(const Graph& graph) {
  const ShapeResolver resolver(graph);
  const Uses uses(graph);
  std::vector<bool> resolved(graph.nodes.size());
  const auto known = [&](TensorId id) {
    return id == kNone || graph.IsConstant(id) || (uses.producer(id) != kNone && resolved[uses.producer(id)]);
  };
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    resolved[id] = node.op.Is<ShapeOf>() ||
                   (resolver.IsResolved(id) && std::all_of(node.inputs.begin(), node.inputs.end(), known));
  }
  return resolved;
}

class OpenClDriver final : public Driver {
 public:
  OpenClDriver(const Settings& settings, int index)
      : settings_(settings),
        info_{.name = index == 0 ? "opencl" : fmt::format("opencl:{}", index), .kind = DeviceKind::kGpu} {
    try {
      api_ = Api::Load(settings.library);
      const std::vector<Hardware> found = FindHardware(api_);
      if (index >= found.size()) Fail(ErrorCode::kDevice, "no such OpenCL device: there are {}", found.size());
      hardware_ = found[index];
    } catch (const Error& error) {
      info_.available = false;
      info_.reason = error.what();
      return;
    }
    info_.kind = hardware_.gpu ? DeviceKind::kGpu : DeviceKind::kCpu;
    info_.hardware = hardware_.name;
    info_.version = hardware_.version;
    info_.vendor = hardware_.vendor;
    // On NVIDIA's driver the one trial crashed the process, and the remedy has not been tried there.
    info_.automatic = hardware_.gpu && index == 0 && !hardware_.vendor.starts_with("NVIDIA");
    info_.emulated = !hardware_.gpu;
    info_.concurrency = 1;
  }

  DeviceInfo Describe() const override { return info_; }

  std::vector<std::string> Refusals(const Graph& graph) const override {
    if (!info_.available) return {graph.nodes.size(), info_.reason};
    const std::vector<bool> resolved = ResolvedInAnyRegion(graph);
    std::vector<std::string> reasons;
    for (NodeId id = 0; id < graph.nodes.size(); ++id) reasons.push_back(Refusal(graph, graph.nodes[id], resolved[id]));
    return reasons;
  }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region,
                                          const PrepareOptions& options) const override {
    Style style = Style::For(hardware_);
    style.half = options.allow_fp16;
    style.images = settings_.images.value_or(style.images);
    style.tuning_seconds = settings_.tuning_seconds.value_or(style.tuning_seconds);
    return std::make_unique<Region>(Target{OpenDevice(), style, options.cache}, std::move(region));
  }

  std::shared_ptr<Buffer> Allocate(size_t size) const override {
    try {
      if (hardware_.unified_memory) return std::make_shared<MappedBuffer>(OpenDevice(), size);
    } catch (const Error&) {
      // Plain memory will do, at the price of a copy. If the device is really exhausted, a region says so and moves.
    }
    return AllocateHostBuffer(size);
  }

 private:
  /// A context is slow to make, and listing devices needs none.
  std::shared_ptr<Device> OpenDevice() const {
    if (!info_.available) Fail(ErrorCode::kDevice, "{}", info_.reason);
    return Device::Open(api_, hardware_);
  }

  Settings settings_;
  DeviceInfo info_;
  Api api_;
  Hardware hardware_;
};

}  // namespace

std::unique_ptr<Driver> OpenDriver(const DriverOptions& options) { return OpenNumberedDriver(options, 0); }

std::unique_ptr<Driver> OpenNumberedDriver(const DriverOptions& options, int index) {
  return std::make_unique<OpenClDriver>(Settings(options), index);
}

}  // namespace triga::opencl
