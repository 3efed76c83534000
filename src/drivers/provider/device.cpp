#include "drivers/provider/device.h"

#include <algorithm>

#include "base/error.h"
#include "base/version.h"
#include "drivers/provider/compiler/onnx.h"
#include "drivers/provider/program.h"

namespace triga::provider {
namespace {

constexpr const char* kPerformanceGroups[] = {"", "performance.power_saving", "performance.sustained",
                                              "performance.burst"};

ort::HardwareKind HardwareKindOf(const Settings& settings) {
  const std::string kind = settings.Text("kind");
  return kind == "cpu" ? ort::HardwareKind::kCpu : kind == "gpu" ? ort::HardwareKind::kGpu : ort::HardwareKind::kNpu;
}

bool HasKnownShapes(const triga_driver_graph& graph, std::span<const int32_t> ids) {
  return std::ranges::all_of(ids, [&](int32_t id) {
    if (id == TRIGA_DRIVER_OMITTED) return true;
    const triga_driver_tensor& tensor = *graph.tensors[id];
    return tensor.rank >= 0 && std::count(tensor.shape, tensor.shape + tensor.rank, TRIGA_DRIVER_UNKNOWN) == 0;
  });
}

}  // namespace

Device::Device(const triga_driver_identity& identity) : settings_(identity), vendor_(settings_.Text("vendor")) {
  try {
    Start(identity);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDevice) throw;
    problem_ = error.what();
  }
  for (const std::string& chip : chips_) targets_.push_back(chip.c_str());
  targets_.push_back(nullptr);
}

void Device::Start(const triga_driver_identity& identity) {
  chip_ = ChooseChip(settings_, identity.target);
  stack_.emplace(settings_, chip_.emulated ? ort::HardwareKind::kCpu : HardwareKindOf(settings_), identity.index);
  hardware_ = !chip_.name.empty() ? chip_.name : stack_->Property(settings_.Text("hardware_name"));
  if (hardware_.empty()) hardware_ = fmt::format("{} {}", vendor_, settings_.Text("kind"));
  // A real chip's compiler serves only that chip.
  if (chip_.emulated && has_compiler()) chips_ = settings_.Chips();
}

const Stack& Device::stack() const {
  if (!stack_) Fail(ErrorCode::kDevice, "{}", problem_);
  return *stack_;
}

bool Device::has_compiler() const { return TRIGA_WITH_COMPILER && settings_.Flag("compiler"); }

void Device::Describe(triga_driver_device_info& info) const {
  static const std::string version(Version());
  info.vendor = vendor_.c_str();
  info.hardware = hardware_.c_str();
  info.driver_version = version.c_str();
  info.library_version = stack_ ? stack_->version().c_str() : nullptr;
  info.problem = stack_ ? nullptr : problem_.c_str();
  info.targets = targets_.data();
  info.kind = TRIGA_DRIVER_KIND_CPU + static_cast<int32_t>(HardwareKindOf(settings_));
  info.concurrency = 1;
  info.capabilities = TRIGA_DRIVER_SLOW_ANSWERS | (chip_.emulated ? TRIGA_DRIVER_EMULATED : TRIGA_DRIVER_AUTOMATIC);
  if (settings_.Flag("fp16_only")) info.capabilities |= TRIGA_DRIVER_ALWAYS_FP16;
  if (!has_compiler()) info.capabilities |= TRIGA_DRIVER_OFFLINE_ONLY;
}

Options Device::OptionsFor(const triga_driver_region& region) const {
  Options options = settings_.Group("option");
  const auto override_with = [&](const std::string& group) {
    for (auto& [key, value] : settings_.Group(group)) options[key] = std::move(value);
  };
  override_with("chip." + chip_.name);
  if (region.allow_fp16) override_with("fp16");
  if (region.performance > 0 && region.performance < std::ssize(kPerformanceGroups)) {
    override_with(kPerformanceGroups[region.performance]);
  }
  if (region.priority != TRIGA_DRIVER_PRIORITY_NORMAL)
    override_with(region.priority < 0 ? "priority.low" : "priority.high");
  return options;
}

std::string Device::Refusal(const triga_driver_graph& graph, const triga_driver_node& node) {
  // This comes first, since a frame's size is often unknown, and fixing it would not help.
  if (std::string_view(node.op) == "ReadFrame") return "the vendor is given ONNX, which cannot read a camera's frame";
  if (!has_compiler()) return "the device has no compiler, and the package does not say that it takes this node";
  // Triga refuses such a node itself, and gives the remedy.
  if (!HasKnownShapes(graph, {node.inputs, node.input_count})) return {};
  if (!HasKnownShapes(graph, {node.outputs, node.output_count})) return {};
  const uint64_t fingerprint = Fingerprint(graph, node);
  const std::lock_guard lock(answers_mutex_);
  if (!answers_.contains(fingerprint)) answers_.emplace(fingerprint, Ask(graph, node));
  return answers_[fingerprint];
}

// Only compiling a node shows that the vendor takes it: some pass its validation and fail later.
std::string Device::Ask(const triga_driver_graph& graph, const triga_driver_node& node) {
  const Options options = OptionsFor({});
  try {
    if constexpr (TRIGA_WITH_COMPILER) stack().Compile(NodeAsOnnx(graph, node, settings_), options);
    compiler_works_ = true;
    return {};
  } catch (const Error& error) {
    // A stack that is broken refuses everything. That is the device's failure, and no answer for Triga to keep.
    if constexpr (TRIGA_WITH_COMPILER) {
      if (!compiler_works_) stack().Compile(SimplestOnnx(), options);
    }
    compiler_works_ = true;
    return error.what();
  }
}

std::string Device::Compile(const triga_driver_region& region) const {
  std::string model;
  if constexpr (TRIGA_WITH_COMPILER) model = stack().Compile(RegionAsOnnx(*region.graph), OptionsFor(region));
  return ProgramHeader(*region.graph, hardware_, std::as_bytes(std::span(model))) + model;
}

std::shared_ptr<const ort::Model> Device::Load(const triga_driver_region& region) const {
  return stack().Load(ModelInProgram(region, hardware_), OptionsFor(region));
}

}  // namespace triga::provider
