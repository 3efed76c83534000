#include "runtime/session.h"

#include <algorithm>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/os/cores.h"
#include "runtime/custom_ops.h"
#include "runtime/describe_devices.h"
#include "runtime/program.h"
#include "runtime/shape_switch.h"
#include "runtime/support.h"

namespace triga {
namespace {

int CountThreads(int requested) {
  if (requested < 0 || requested > os::kMostThreads) {
    InvalidArgument("threads is {}, but must be from 1 to {}, or 0 for one on each fast core", requested,
                    os::kMostThreads);
  }
  return requested != 0 ? requested : os::DefaultThreads();
}

std::shared_ptr<ThreadPool> PoolFor(const SessionOptions& options) {
  const int threads = CountThreads(options.threads);
  if (!options.share_threads) return std::make_shared<ThreadPool>(threads);
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<ThreadPool>> shared;
  const std::lock_guard lock(mutex);
  std::shared_ptr<ThreadPool> pool = shared[threads].lock();
  if (!pool) shared[threads] = pool = std::make_shared<ThreadPool>(threads);
  return pool;
}

std::vector<TensorInfo> DescribePorts(const Graph& graph, std::span<const Port> ports, std::span<const TensorId> ids) {
  std::vector<TensorInfo> infos;
  for (size_t index = 0; index < ports.size(); ++index) {
    const Tensor& tensor = graph[ids[index]];
    infos.push_back({ports[index].name, tensor.dtype, tensor.shape, ports[index].axis_names, tensor.quantization});
    infos.back().axis_names.resize(tensor.shape.rank());
  }
  return infos;
}

size_t IndexOf(const std::vector<TensorInfo>& infos, std::string_view name, std::string_view kind) {
  const auto found = std::ranges::find(infos, name, &TensorInfo::name);
  if (found != infos.end()) return found - infos.begin();
  std::vector<std::string> names;
  for (const TensorInfo& info : infos) names.push_back(fmt::format("\"{}\"", info.name));
  InvalidArgument("the model has no {} \"{}\"; it has {}", kind, name, names.empty() ? "none" : Join(names));
}

/// A reason has a clause for each device that refused.
std::vector<std::string_view> Clauses(std::string_view reason) {
  std::vector<std::string_view> clauses = Split(reason, ';');
  std::ranges::transform(clauses, clauses.begin(), Trim);
  return clauses;
}

/// Joins neighbours on one device into a region that names each node, and each reason, once.
PlacedRegion Merge(std::span<const PlacedRegion> parts) {
  constexpr size_t kMostReasons = 4;
  PlacedRegion merged{.device = parts[0].device};
  std::set<std::pair<std::string_view, std::string_view>> seen;
  std::set<std::string_view> said;
  std::vector<std::string> reasons;
  for (const PlacedRegion& part : parts) {
    merged.failed_over |= part.failed_over;
    for (const Origin& node : part.nodes) {
      if (seen.emplace(node.type, node.name).second) merged.nodes.push_back(node);
    }
    std::vector<std::string_view> clauses = Clauses(part.reason);
    std::erase_if(clauses, [&](std::string_view clause) { return clause.empty() || !said.insert(clause).second; });
    if (!clauses.empty()) reasons.push_back(Join(clauses, "; "));
  }
  if (const size_t count = reasons.size(); count > kMostReasons) {
    reasons.resize(kMostReasons);
    reasons.push_back(fmt::format("and {} more", count - kMostReasons));
  }
  merged.reason = reasons.empty() ? "the preferred device" : Join(reasons, "; ");
  return merged;
}

}  // namespace

struct Session::Resources {
  explicit Resources(SessionOptions chosen) : options(std::move(chosen)), threads(PoolFor(options)) {}

  SessionOptions options;
  std::shared_ptr<ThreadPool> threads;
  std::vector<Device> devices;
};

Session::Session(Model model, const Drivers& drivers, SessionOptions options)
    : inputs_(DescribePorts(model.graph, model.inputs, model.graph.inputs)),
      outputs_(DescribePorts(model.graph, model.outputs, model.graph.outputs)),
      metadata_(model.metadata),
      labels_(std::move(model.labels)),
      states_(std::move(model.states)),
      resources_(std::make_unique<Resources>(std::move(options))) {
  RequireCustomOps(model.graph, resources_->options.custom_ops.get());
  resources_->devices = DescribeDevices(drivers);
  RequireValidPins(model.graph, resources_->devices, resources_->options.pins);
  const Environment environment{resources_->devices, resources_->options, *resources_->threads};
  const SessionOptions& chosen = resources_->options;
  const ShapeList list = ShapeListOf(model);
  const auto fixed =
      std::ranges::find_if(resources_->devices, [](const Device& device) { return device.info.fixed_shapes; });
  if (list.size() == 0 || fixed == resources_->devices.end() || chosen.plan) {
    program_ = std::make_unique<Program>(std::move(model.graph), environment, chosen.cache_key, chosen.plan);
    return;
  }
  const StepPlan plan{.environment = environment,
                      .device = static_cast<int>(fixed - resources_->devices.begin()),
                      .cache_key = chosen.cache_key};
  auto step = std::make_unique<ShapeSwitch>(std::move(model), list, plan);
  const Graph& graph = step->graph();
  program_ = std::make_unique<Program>(graph, std::move(step));
}

Session::~Session() = default;

size_t Session::InputIndex(std::string_view name) const { return IndexOf(inputs_, name, "input"); }
size_t Session::OutputIndex(std::string_view name) const { return IndexOf(outputs_, name, "output"); }
int Session::threads() const { return resources_->threads->size(); }

std::vector<PlacedRegion> Session::Placement() const {
  std::vector<PlacedRegion> parts;
  program_->Describe(parts);
  std::vector<PlacedRegion> regions;
  for (auto first = parts.begin(); first != parts.end();) {
    const auto end = std::find_if(first, parts.end(), [&](const auto& part) { return part.device != first->device; });
    regions.push_back(Merge({first, end}));
    first = end;
  }
  return regions;
}

}  // namespace triga
