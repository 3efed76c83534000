#include "analysis/compare.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/failover.h"
#include "base/error.h"
#include "ir/equalized.h"
#include "runtime/request.h"
#include "runtime/taps.h"

namespace triga {
namespace {

/// With fewer values in each channel, fitting an equalized tensor's gains would hide its error.
constexpr int64_t kFewestToFitGains = 16;

constexpr double kFloat32Tolerance = 1e-3;
constexpr double kFloat16Tolerance = 2e-2;
// Two right implementations of a quantized layer differ by a step here and there, and later layers spread that.
constexpr double kQuantizedTolerance = 0.1;
constexpr double kQuantizationTolerance = 0.25;

// One run, with its results and all that keeps them alive.
class Trial {
 public:
  // `inputs` are in the order of `ports`, which may not be this model's.
  Trial(const Contender& side, const std::vector<TensorId>& taps, const std::vector<Port>& ports,
        std::span<const TensorView> inputs)
      : session_(side.open(WithTaps(side.model, taps))), request_(*session_), first_tap_(side.model.outputs.size()) {
    if (inputs.size() != ports.size()) InvalidArgument("the model has {} inputs, not {}", ports.size(), inputs.size());
    for (size_t index = 0; index < inputs.size(); ++index) {
      request_.SetInput(session_->InputIndex(ports[index].name), inputs[index]);
    }
    request_.Run();
    RequireNoFailover(*session_);
  }

  TensorView Output(size_t index) const {
    TensorView output = request_.outputs()[index];
    output.quantization = session_->outputs()[index].quantization.get();
    return output;
  }
  TensorView Tap(size_t index) const { return Output(first_tap_ + index); }

  // By node name. The parts of a lowered node may have run on several.
  std::map<std::string, std::set<std::string>> Devices() const {
    std::map<std::string, std::set<std::string>> devices;
    for (const PlacedRegion& region : session_->Placement()) {
      for (const Origin& node : region.nodes) devices[node.name].insert(region.device);
    }
    return devices;
  }

 private:
  std::unique_ptr<Session> session_;
  Request request_;
  size_t first_tap_;
};

size_t IndexOfOutput(const Model& model, const std::string& name) {
  const auto is_it = [&](const Port& port) { return port.name == name; };
  const auto found = std::find_if(model.outputs.begin(), model.outputs.end(), is_it);
  if (found == model.outputs.end()) InvalidArgument("the model to compare against has no output \"{}\"", name);
  return found - model.outputs.begin();
}

bool HasQuantizedResults(const Graph& graph) {
  const auto is_quantized = [](const Tensor& tensor) { return tensor.quantization && !tensor.constant(); };
  return std::any_of(graph.tensors.begin(), graph.tensors.end(), is_quantized);
}

}  // namespace

const ComparedTensor* Comparison::FirstWrong(const std::vector<ComparedTensor>& tensors, double tolerance) {
  const auto is_wrong = [&](const ComparedTensor& tensor) { return tensor.difference.relative > tolerance; };
  const auto found = std::find_if(tensors.begin(), tensors.end(), is_wrong);
  return found == tensors.end() ? nullptr : &*found;
}

Comparison CompareLayers(const Contender& subject, const Contender& baseline, std::span<const TensorView> inputs) {
  const std::vector<Port>& ports = subject.model.inputs;
  std::vector<size_t> expected_outputs;
  for (const Port& port : subject.model.outputs) expected_outputs.push_back(IndexOfOutput(baseline.model, port.name));
  const std::vector<TensorId> expected_layers = LayerResults(baseline.model.graph);
  const Trial expected(baseline, expected_layers, ports, inputs);
  std::multimap<std::string, size_t> expected_by_name;
  for (size_t index = 0; index < expected_layers.size(); ++index) {
    const std::string& name = baseline.model.graph[expected_layers[index]].name;
    if (!name.empty()) expected_by_name.emplace(name, index);
  }

  Comparison comparison;
  const std::vector<TensorId> layers = LayerResults(subject.model.graph);
  const Trial tapped(subject, layers, ports, inputs);
  auto devices = tapped.Devices();
  const Uses uses(subject.model.graph);
  for (size_t index = 0; index < layers.size(); ++index) {
    const Node& node = subject.model.graph.nodes[uses.producer(layers[index])];
    std::string name = subject.model.graph[layers[index]].name;
    const bool equalized = &subject.model != &baseline.model && name.ends_with(kEqualizedSuffix);
    if (equalized) name.resize(name.size() - kEqualizedSuffix.size());
    const TensorView actual = tapped.Tap(index);
    if (equalized && actual.shape.Product(0, actual.shape.rank() - 1) < kFewestToFitGains) continue;
    size_t counterpart = index;
    if (&subject.model != &baseline.model) {
      const auto [first, last] = expected_by_name.equal_range(name);
      const auto match =
          std::find_if(first, last, [&](auto& entry) { return expected.Tap(entry.second).shape == actual.shape; });
      // The plain integers of a quantized tensor are not its values.
      if (match == last || !(IsFloat(actual.dtype) || actual.quantization)) continue;
      counterpart = match->second;
    }
    const std::string device = node.origins.empty() ? "" : Join(devices[node.origins.front().name]);
    const auto measure = equalized ? MeasureDifferenceUpToGains : MeasureDifference;
    comparison.layers.push_back({name, node.origins, device, actual.shape, measure(actual, expected.Tap(counterpart))});
  }

  const Trial whole(subject, {}, ports, inputs);
  for (size_t index = 0; index < expected_outputs.size(); ++index) {
    const TensorView actual = whole.Output(index);
    comparison.outputs.push_back({.name = subject.model.outputs[index].name,
                                  .shape = actual.shape,
                                  .difference = MeasureDifference(actual, expected.Output(expected_outputs[index]))});
  }
  return comparison;
}

double UsualTolerance(const Model& subject, const Model& baseline, const Drivers& drivers, bool allow_fp16) {
  const bool same_model = &subject == &baseline;
  if (HasQuantizedResults(subject.graph)) return same_model ? kQuantizedTolerance : kQuantizationTolerance;
  const bool has_no_float32 =
      std::ranges::any_of(drivers, [](const auto& each) { return each->Describe().always_fp16; });
  // Another model that is not quantized has most likely had its weights rounded to float16.
  return allow_fp16 || has_no_float32 || !same_model ? kFloat16Tolerance : kFloat32Tolerance;
}

}  // namespace triga
