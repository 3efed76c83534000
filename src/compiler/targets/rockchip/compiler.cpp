#include "compiler/targets/rockchip/compiler.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/hash.h"
#include "base/log.h"
#include "base/os/file.h"
#include "base/os/folder.h"
#include "compiler/targets/rockchip/region_model.h"
#include "compiler/targets/rockchip/toolkit.h"
#include "device/host_compiler.h"
#include "device/plugin/graph_view.h"
#include "formats/rknn/operators.h"
#include "ir/ops/attention.h"
#include "ir/ops/conversion.h"
#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"

namespace triga::rockchip {
namespace {

Bytes BytesOf(std::string_view text) { return std::as_bytes(std::span(text)); }

/// The region up to and with one of its nodes, showing all that the rest would read.
Graph FrontOf(const Graph& region, NodeId last) {
  const Uses uses(region);
  Graph front{.tensors = region.tensors, .nodes = {region.nodes.begin(), region.nodes.begin() + last + 1}};
  for (const TensorId input : region.inputs) {
    if (!uses.readers(input).empty() && uses.readers(input).front() <= last) front.inputs.push_back(input);
  }
  for (const Node& node : front.nodes) {
    const TensorId result = node.outputs[0];
    if (uses.readers(result).empty() || uses.readers(result).back() > last) front.outputs.push_back(result);
  }
  return front;
}

/// The toolkit's kernels for the CPU are plain loops, so Triga's own must have whatever is heavy.
bool IsHeavy(const Op& op) { return op.Is<Conv>() || op.Is<ConvTranspose>() || op.Is<MatMul>() || op.Is<Attention>(); }

class Compiler final : public Driver {
 public:
  Compiler(std::string chip, const std::string& toolkit, std::string keep)
      : chip_(std::move(chip)), keep_(std::move(keep)), toolkit_(toolkit) {}

  DeviceInfo Describe() const override { return DescribeChip(chip_); }
  std::vector<std::string> Refusals(const Graph& graph) const override { return RefusalsOfNpu(graph); }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region, const PrepareOptions&) const override {
    const std::lock_guard lock(mutex_);
    const RegionModel model = WriteRegion(*region);
    Blob& program =
        programs_[{Hash(model.onnx), rknn::EncodeProgram({.inputs = model.inputs, .outputs = model.outputs})}];
    if (!program) program = Compile(*region, model);
    return std::make_unique<ProgramForTarget>(program);
  }

 private:
  Blob Compile(const Graph& region, const RegionModel& model) const {
    const Conversion conversion = toolkit_.Convert(chip_, model.onnx);
    if (!conversion.error.empty()) {
      Keep("refused-" + rknn::KeptName(BytesOf(model.onnx)), model, conversion);
      throw RejectedNodes({FindRefusedNode(region, conversion.error)});
    }
    CheckLayersOnCpu(region, conversion.layers_on_cpu);
    Keep(rknn::KeptName(BytesOf(conversion.blob)), model, conversion);
    return Blob::Copy(BytesOf(
        rknn::EncodeProgram({chip_, toolkit_.version(), model.inputs, model.outputs, BytesOf(conversion.blob)})));
  }

  /// The node that the error names, or else the last of the shortest front of the region that the toolkit refuses.
  Rejection FindRefusedNode(const Graph& region, std::string error) const {
    std::optional<size_t> refused = rknn::NodeNamedIn(error);
    if (!refused || *refused >= region.nodes.size()) {
      // A front of nothing but conversions is an empty model, which the toolkit refuses too.
      const auto converts = [](const Node& node) { return node.op.Is<Quantize>() || node.op.Is<Cast>(); };
      auto low = static_cast<NodeId>(std::ranges::find_if_not(region.nodes, converts) - region.nodes.begin());
      auto high = static_cast<NodeId>(region.nodes.size() - 1);
      while (low < high) {
        const NodeId middle = low + (high - low) / 2;
        std::string front_error = toolkit_.Convert(chip_, WriteRegion(FrontOf(region, middle)).onnx).error;
        if (front_error.empty()) {
          low = middle + 1;
        } else {
          high = middle;
          error = std::move(front_error);
        }
      }
      refused = high;
    }
    return {region.nodes[*refused].origins, "the toolkit refuses it: " + error};
  }

  void CheckLayersOnCpu(const Graph& region, std::string_view layers) const {
    std::vector<Rejection> heavy;
    std::set<std::string> light;
    for (const std::string_view layer : Split(layers, '\n')) {
      const std::string_view type = layer.substr(0, layer.find(':'));
      // The runtime changes the layout of nearly every output this way.
      if (type.empty() || type == "Reshape") continue;
      const std::optional<size_t> index = rknn::NodeNamedIn(layer);
      const Node* node = index && *index < region.nodes.size() ? &region.nodes[*index] : nullptr;
      if (node && IsHeavy(node->op) && type != "Transpose") {
        heavy.push_back({node->origins, "the toolkit would run it on the CPU"});
      }
      light.insert(node ? fmt::format("{} for {}", type, *node) : std::string(type));
    }
    if (!heavy.empty()) throw RejectedNodes(std::move(heavy));
    if (!light.empty())
      Log(LogLevel::kWarning, "on {}, Rockchip's runtime will use the CPU for {}", chip_, Join(light));
  }

  void Keep(const std::string& stem, const RegionModel& model, const Conversion& conversion) const {
    if (keep_.empty()) return;
    const auto write = [&](std::string_view extension, std::string_view contents) {
      os::WriteFile(fmt::format("{}/{}.{}", keep_, stem, extension), BytesOf(contents));
    };
    write("onnx", model.onnx);
    write("log", conversion.log);
    if (conversion.error.empty()) write("rknn", conversion.blob);
  }

  std::string chip_;
  std::string keep_;
  mutable std::mutex mutex_;
  mutable Toolkit toolkit_;
  /// By the model's hash and its ports. When one region is narrowed, the others come here again.
  mutable std::map<std::pair<uint64_t, std::string>, Blob> programs_;
};

}  // namespace

DeviceInfo DescribeChip(std::string chip) {
  return {.name = std::string(rknn::kDeviceName),
          .kind = DeviceKind::kNpu,
          .hardware = std::move(chip),
          .vendor = "Rockchip",
          .fixed_shapes = true,
          .always_fp16 = true,
          .saves_programs = true};
}

std::vector<std::string> RefusalsOfNpu(const Graph& graph) {
  const plugin::GraphView view(graph, plugin::Weights::kHidden);
  std::vector<std::string> refusals;
  for (const triga_driver_node* node : std::span(view.get()->nodes, view.get()->node_count)) {
    refusals.push_back(rknn::Refusal(*view.get(), *node));
  }
  return refusals;
}

std::unique_ptr<Driver> OpenCompiler(const DriverOptions& options) {
  DriverOptions chosen = {{"target", ""}, {"toolkit", UsualToolkitFolder()}, {"keep", ""}};
  for (const auto& [key, value] : options) {
    if (!chosen.contains(key)) InvalidArgument("compiling for rknn has no option \"{}\"; it has toolkit and keep", key);
    chosen[key] = value;
  }
  if (std::ranges::count(rknn::kChips, chosen["target"]) == 0) {
    InvalidArgument("rknn has no target \"{}\"; it has {}", chosen["target"], Join(rknn::kChips));
  }
  if (!chosen["keep"].empty()) os::MakePrivateFolder(chosen["keep"]);
  return std::make_unique<Compiler>(chosen["target"], chosen["toolkit"], chosen["keep"]);
}

}  // namespace triga::rockchip
