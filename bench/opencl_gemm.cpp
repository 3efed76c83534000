// Times the OpenCL driver's matrix product beside CLBlast's, on one device and one queue, with every matrix already
// there. Usage: opencl_gemm [SECONDS for each contender on each shape] [SECONDS of tuning for each shape]

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <random>

#include "base/clock.h"
#include "base/error.h"
#include "base/percentile.h"
#include "drivers/opencl/host/tuner.h"
#include "drivers/opencl/region.h"
#include "ir/builder.h"
#include "ir/ops/matmul.h"

// After the driver's headers, which choose the version of OpenCL.
#include <clblast_c.h>

namespace triga::opencl {
namespace {

struct Problem {
  const char* layer;
  int64_t rows, columns, depth;
};

// Layers of the suite's models, as products. A convolution's depth includes its taps.
constexpr Problem kProblems[] = {
    {"MobileNetV2 expand", 12544, 96, 16},
    {"MobileNetV2 project", 3136, 24, 144},
    {"MobileNetV2 late", 49, 960, 160},
    {"EfficientNet project", 196, 112, 672},
    {"ResNet 3x3 early", 3136, 64, 576},
    {"ResNet 3x3 middle", 196, 256, 2304},
    {"ResNet 3x3 late", 49, 512, 4608},
    {"ResNet-50 1x1", 784, 512, 128},
    {"ResNet-50 classifier", 1, 1000, 2048},
    {"conv4 first", 101124, 16, 27},
    {"ViT qkv", 197, 1152, 384},
    {"ViT MLP", 197, 384, 1536},
    {"MiniLM attention", 128, 384, 384},
    {"MiniLM MLP", 128, 1536, 384},
};

/// Queues one product, whose result goes to `y`.
struct Contender {
  std::function<void(const Turn&)> enqueue;
  Memory y;
};

Array RandomMatrix(int64_t rows, int64_t columns) {
  std::minstd_rand random(rows);
  Array matrix(DType::kFloat32, {rows, columns});
  for (float& value : matrix.view().span<float>()) value = std::uniform_real_distribution(-1.0f, 1.0f)(random);
  return matrix;
}

Memory Upload(const Device& device, const TensorView& view) {
  return device.Upload({view.as<const std::byte>(), view.bytes()});
}

/// Triga packs `b` once if it is a constant, as weights are, and otherwise in every product.
Contender Triga(const Target& target, const TensorView& a, const TensorView& b, bool constant) {
  const auto graph = std::make_shared<Graph>();
  Builder builder(*graph);
  const TensorId left = builder.Input("a", a.dtype, a.shape);
  const TensorId right = constant ? builder.Constant(Array::Copy(b)) : builder.Input("b", b.dtype, b.shape);
  graph->outputs = {builder.Add(MatMul{}, {left, right})};
  const std::vector<TensorView> inputs = constant ? std::vector{a} : std::vector{a, b};
  const Plan plan = Region(target, graph).PlanFor(inputs);
  for (size_t i = 0; i < inputs.size(); ++i) plan.inputs[i]->memory = Upload(*target.device, inputs[i]);
  const auto enqueue = [plan, kernels = TuneKernels(target, plan.launches)](const Turn& turn) {
    for (const Kernel& kernel : kernels) kernel.Enqueue(turn);
  };
  return {enqueue, plan.outputs[0]->memory};
}

/// With `b` as it is or transposed beforehand, since either may suit CLBlast better. Its scratch is allocated once.
Contender ClBlast(Device& device, const TensorView& a, const TensorView& b, bool transposed) {
  const size_t m = a.shape[0], n = b.shape[1], k = b.shape[0];
  const Array stored = Array::Copy(b);
  for (size_t i = 0; transposed && i < n * k; ++i) stored.view().as<float>()[i] = b.as<float>()[i % k * n + i / k];
  const CLBlastTranspose b_order = transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
  const size_t b_stride = transposed ? k : n;

  cl_command_queue any_queue = Turn(device).queue();
  size_t scratch_bytes = 0;
  Check(CLBlastSGemmTempBufferSize(CLBlastLayoutRowMajor, CLBlastTransposeNo, b_order, m, n, k, 0, k, 0, b_stride, 0, n,
                                   &any_queue, &scratch_bytes),
        "size CLBlast's scratch");
  const Memory left = Upload(device, a), right = Upload(device, stored.view()),
               scratch = device.Allocate(scratch_bytes);
  const Memory y = Upload(device, RandomMatrix(m, n).view());
  const auto enqueue = [=](const Turn& turn) {
    cl_command_queue queue = turn.queue();
    Check(CLBlastSgemmWithTempBuffer(CLBlastLayoutRowMajor, CLBlastTransposeNo, b_order, m, n, k, 1, left.get(), 0, k,
                                     right.get(), 0, b_stride, 0, y.get(), 0, n, &queue, nullptr, scratch.get()),
          "run CLBlast");
  };
  return {enqueue, y};
}

std::vector<float> ResultOf(Device& device, const Contender& contender, size_t count) {
  std::vector<float> result(count);
  Turn turn(device);
  contender.enqueue(turn);
  Check(device.api.EnqueueReadBuffer(turn.queue(), contender.y.get(), CL_TRUE, 0, count * sizeof(float), result.data(),
                                     0, nullptr, nullptr),
        "read a result");
  return result;
}

double SecondsEach(Device& device, const Contender& contender, int repeats) {
  Turn turn(device);
  const double start = Now();
  for (int i = 0; i < repeats; ++i) contender.enqueue(turn);
  turn.Finish();
  return (Now() - start) / repeats;
}

/// The median time of each contender over five turns.
std::vector<double> Race(Device& device, const std::vector<Contender>& contenders, double seconds) {
  constexpr int kTurns = 5;
  std::vector<std::vector<double>> times;
  for (const Contender& contender : contenders) times.push_back({SecondsEach(device, contender, 1)});
  while (times[0].size() < kTurns) {
    for (size_t i = 0; i < contenders.size(); ++i) {
      times[i].push_back(SecondsEach(device, contenders[i], 1 + static_cast<int>(seconds / kTurns / times[i].back())));
    }
  }
  std::vector<double> medians;
  for (const std::vector<double>& own : times) medians.push_back(Median(own));
  return medians;
}

void Measure(const Target& target, const Problem& problem, double seconds) {
  Device& device = *target.device;
  const Array a = RandomMatrix(problem.rows, problem.depth), b = RandomMatrix(problem.depth, problem.columns);
  const std::vector<Contender> contenders = {
      Triga(target, a.view(), b.view(), true), Triga(target, a.view(), b.view(), false),
      ClBlast(device, a.view(), b.view(), false), ClBlast(device, a.view(), b.view(), true)};
  const std::vector<float> expected = ResultOf(device, contenders.back(), problem.rows * problem.columns);
  for (const Contender& contender : contenders) {
    const auto close = [](float x, float y) { return std::abs(x - y) < 1e-3f; };
    if (!std::equal(expected.begin(), expected.end(), ResultOf(device, contender, expected.size()).begin(), close)) {
      Fail(ErrorCode::kInternal, "{}: the results differ", problem.layer);
    }
  }
  const std::vector<double> times = Race(device, contenders, seconds);
  const double peer = std::min(times[2], times[3]);
  fmt::print("| {} | {} x {} x {} | {:.1f} | {:.1f} | {:.2f} | {:.2f} |\n", problem.layer, problem.rows,
             problem.columns, problem.depth, times[0] * 1e6, peer * 1e6, peer / times[0], peer / times[1]);
  std::fflush(stdout);
}

void Main(std::span<char*> arguments) {
  const Api api = Api::Load("");
  const Hardware hardware = FindHardware(api).front();
  Target target{Device::Open(api, hardware), Style::For(hardware), Cache::OfUser()};
  const double seconds = arguments.size() > 1 ? std::stod(arguments[1]) : 0.2;
  if (arguments.size() > 2) target.style.tuning_seconds = std::stod(arguments[2]);
  fmt::print("{}; {}\n\n", hardware.name, hardware.version);
  fmt::print(
      "| Layer | M x N x K | Triga us | CLBlast us | CLBlast / Triga | Packing each time "
      "|\n|---|---|--:|--:|--:|--:|\n");
  for (const Problem& problem : kProblems) Measure(target, problem, seconds);
}

}  // namespace
}  // namespace triga::opencl

int main(int count, char** arguments) {
  try {
    triga::opencl::Main({arguments, static_cast<size_t>(count)});
  } catch (const std::exception& error) {
    fmt::print(stderr, "opencl_gemm: {}\n", error.what());
    return 1;
  }
}
