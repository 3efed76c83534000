// How near a pipeline comes to the rate of its slowest stage, with accelerators that are modelled by waiting.
#include <algorithm>
#include <map>

#include "base/clock.h"
#include "base/percentile.h"
#include "ir/builder.h"
#include "ir/ops/convolution.h"
#include "runtime/pipeline.h"
#include "runtime/request.h"
#include "runtime/waiting_device.h"

namespace triga {
namespace {

constexpr int64_t kChannels = 256;
constexpr int kTurns = 7;
constexpr int kSerialRuns = 5;
constexpr int kPipelinedRuns = 50;
const Shape kInputShape{1, 32, 32, kChannels};

/// A convolution for each entry of `path`, pinned to that device.
Session OpenChain(const std::vector<std::string>& path, Drivers drivers) {
  Model model{.inputs = {{"x"}}, .outputs = {{"y"}}};
  SessionOptions options{.threads = 1};
  Builder builder(model.graph);
  TensorId top = builder.Input("x", DType::kFloat32, kInputShape);
  for (const std::string& device : path) {
    const std::string name = std::to_string(options.pins.size());
    options.pins[name] = device;
    builder.SetOrigins({{"Conv", name}});
    const std::vector weights(kChannels * kChannels, 1.0f / kChannels);
    top = builder.Add(Conv{Window::Of({1, 1})},
                      {top, builder.Constant(Array::Of({kChannels, kChannels, 1, 1}, weights))});
  }
  model.graph.outputs = {top};
  drivers.push_back(cpu::OpenDriver({}));
  return {std::move(model), drivers, std::move(options)};
}

std::shared_ptr<WaitingDevice> Modelled(const std::string& name, double seconds_a_node, int cores = 1) {
  auto device = std::make_shared<WaitingDevice>();
  device->name = name;
  device->cores = cores;
  device->node_seconds = [seconds_a_node](const Graph&, const Node&) { return seconds_a_node; };
  return device;
}

/// Of the device that is busy longest for each of its cores: by its modelled times, or the CPU's measured ones.
double SlowestStageRate(const std::vector<ProfileEntry>& profile, const Drivers& accelerators) {
  std::map<std::string, double> seconds;
  for (const ProfileEntry& kernel : profile) seconds[kernel.device] += kernel.seconds;
  for (const auto& driver : accelerators) seconds[driver->Describe().name] /= driver->Describe().concurrency;
  return 1 / std::ranges::max_element(seconds, {}, [](const auto& stage) { return stage.second; })->second;
}

/// The stream includes filling and draining.
double PipelinedRate(Pipeline& pipeline, std::span<const TensorView> inputs) {
  const double start = Now();
  for (int submitted = 0, taken = 0; taken < kPipelinedRuns; ++taken, pipeline.Take()) {
    for (; submitted < kPipelinedRuns && pipeline.pending() < pipeline.depth(); ++submitted) pipeline.Submit(inputs);
  }
  return kPipelinedRuns / (Now() - start);
}

void Measure(const char* label, const std::vector<std::string>& path, const Drivers& accelerators) {
  const Session session = OpenChain(path, accelerators);
  const Array input = Array::Of(kInputShape, std::vector(kInputShape.elements(), 0.5f));
  const std::span inputs(&input.view(), 1);
  Request request(session);
  Pipeline pipeline(session);
  std::vector<double> serial;
  std::vector<double> stage;
  std::vector<double> pipelined;
  for (int turn = 0; turn < kTurns; ++turn) {
    for (int run = 0; run < kSerialRuns; ++run) {
      std::vector<ProfileEntry> profile;
      const double start = Now();
      request.Run(inputs, {.profile = &profile});
      serial.push_back(1 / (Now() - start));
      stage.push_back(SlowestStageRate(profile, accelerators));
    }
    pipelined.push_back(PipelinedRate(pipeline, inputs));
  }
  fmt::print("{:38}{:7.0f}{:15.0f}{:11.0f}{:7.0f}%\n", label, Median(serial), Median(stage), Median(pipelined),
             100 * Median(pipelined) / Median(stage));
}

}  // namespace
}  // namespace triga

int main() {
  using triga::Measure;
  using triga::Modelled;
  fmt::print("{:38}{:>7}{:>15}{:>11}{:>8}\n", "runs a second, modelled", "serial", "slowest stage", "pipelined",
             "share");
  Measure("npu 8 ms, cpu, gpu 6 ms", {"npu", "cpu", "gpu"}, {Modelled("npu", 8e-3), Modelled("gpu", 6e-3)});
  Measure("npu 4 ms, cpu, npu 4 ms", {"npu", "cpu", "npu"}, {Modelled("npu", 4e-3)});
  Measure("npu of 3 cores 24 ms, cpu", {"npu", "cpu"}, {Modelled("npu", 24e-3, 3)});
  Measure("npu 4 ms, cpu the slowest", {"npu", "cpu", "cpu", "cpu", "cpu", "cpu"}, {Modelled("npu", 4e-3)});
}
