// The planner's own speed, and tuned plans on an accelerator that is modelled by waiting: placement RESNET50.onnx
#include <algorithm>
#include <cstdio>

#include "analysis/tune/timed_plan.h"
#include "api/tune.h"
#include "base/clock.h"
#include "base/error.h"
#include "ir/builder.h"
#include "ir/ops/convolution.h"
#include "runtime/random_problem.h"
#include "runtime/waiting_device.h"
#include "runtime/workload.h"

namespace triga {
namespace {

constexpr double kCallSeconds = 100e-6;
const SessionOptions kOneThread{.threads = 1};

void TimePlanner() {
  std::mt19937 random(1);
  for (const int tasks : {5'000, 10'000, 20'000, 40'000}) {
    const planning::Problem problem = planning::RandomProblem(tasks, 3, random);
    const double start = Now();
    for (const bool concurrent : {false, true}) planning::Search(problem, concurrent);
    fmt::print("planning {:6} nodes on 3 devices: {:.2f} s\n", tasks, Now() - start);
  }
}

Array InputOf(const Model& model) {
  const Shape& shape = model.graph[model.graph.inputs[0]].shape;
  return Array::Of(shape, std::vector<float>(shape.elements(), 0.5f));
}

/// An accelerator that does each operation `speed` times as fast as the CPU does the model's on average.
std::shared_ptr<WaitingDevice> Accelerator(const Model& model, double speed) {
  const Array input = InputOf(model);
  const Drivers cpu = OpenDevices({"cpu"});
  TimedPlan alone({model, cpu, kOneThread, {&input.view(), 1}},
                  {std::vector<PlannedNode>(model.graph.nodes.size(), {"cpu"})});
  alone.TimeFor(1);
  double operations = 0;
  for (const Node& node : model.graph.nodes) operations += GuessOperations(model.graph, node);
  auto device = std::make_shared<WaitingDevice>();
  device->call_seconds = kCallSeconds;
  device->node_seconds = [each = alone.seconds() / operations / speed](const Graph& graph, const Node& node) {
    return each * GuessOperations(graph, node);
  };
  return device;
}

Tuning TuneWith(const Model& model, const std::shared_ptr<WaitingDevice>& device) {
  const Array input = InputOf(model);
  const auto cpu = OpenDevice("cpu");
  const Tuning tuning = Tune(model, {cpu, device}, kOneThread, {&input.view(), 1}, {.reference = cpu});
  for (const auto& [name, seconds] : tuning.candidates) fmt::print("  {:12}{:7.2f} ms\n", name, 1e3 * seconds);
  return tuning;
}

/// The optimum has the one convolution on the CPU and the rest in two calls. Nothing else could be faster on the CPU.
void LackOneOperator(const std::string& path) {
  LoadedModel loaded = LoadModel(path);
  OptimizeOnce(loaded);
  const Graph& graph = loaded.model.graph;
  const auto is_conv = [](const Node& node) { return node.op.Is<Conv>(); };
  const Node& lacking = *std::find_if(graph.nodes.begin() + std::ssize(graph.nodes) / 2, graph.nodes.end(), is_conv);
  const auto device = Accelerator(loaded.model, 5);
  device->refuses = [&](const Node& node) { return node.origins == lacking.origins; };
  double optimum = 2 * kCallSeconds;
  for (const Node& node : graph.nodes) optimum += device->node_seconds(graph, node) * (&node == &lacking ? 5 : 1);
  fmt::print("five times the CPU's speed, but without {}\n", lacking);
  const double tuned = TuneWith(loaded.model, device).candidates[0].seconds;
  fmt::print("  the optimum {:7.2f} ms; tuned / optimum = {:.2f}\n", 1e3 * optimum, tuned / optimum);
}

/// Two towers of convolutions that meet only at the end.
void Branch() {
  Model model{.inputs = {{"x"}}, .outputs = {{"y"}}};
  Builder builder(model.graph);
  constexpr int64_t kChannels = 256;
  const TensorId x = builder.Input("x", DType::kFloat32, {1, 32, 32, kChannels});
  std::vector<TensorId> towers = {x, x};
  for (int layer = 0; layer < 24; ++layer) {
    builder.SetOrigins({{"Conv", std::to_string(layer)}});
    const Array weights = Array::Of({kChannels, kChannels, 1, 1}, std::vector(kChannels * kChannels, 1.0f / kChannels));
    TensorId& top = towers[layer / 12];
    top = builder.Add(Conv{Window::Of({1, 1})}, {top, builder.Constant(Array::Copy(weights.view()))});
  }
  builder.SetOrigins({{"Add", "join"}});
  model.graph.outputs = {builder.Add(Binary{}, towers)};
  fmt::print("two branches, and an accelerator as fast as the CPU\n");
  double alone = planning::kImpossible;
  const Tuning tuning = TuneWith(model, Accelerator(model, 1));
  for (const auto& [name, seconds] : tuning.candidates)
    alone = name == "cpu" || name == "waiting" ? std::min(alone, seconds) : alone;
  fmt::print("  the faster device / tuned = {:.2f}\n", alone / tuning.candidates[0].seconds);
}

}  // namespace
}  // namespace triga

int main(int count, char** arguments) try {
  if (count != 2) triga::InvalidArgument("usage: placement RESNET50.onnx");
  triga::TimePlanner();
  triga::LackOneOperator(arguments[1]);
  triga::Branch();
} catch (const triga::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
