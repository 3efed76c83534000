// What isolation adds to a run: the `example` device in its own process against the same device in this one.
//
// The model pools a single pixel out of its input, so the driver's own time does not depend on the input's size, and
// whatever does is the cost of crossing the boundary.
#include <algorithm>
#include <cstdio>

#include "api/devices.h"
#include "base/clock.h"
#include "base/percentile.h"
#include "device/shared_buffer.h"
#include "ir/builder.h"
#include "ir/ops/pool.h"
#include "runtime/request.h"

namespace triga {
namespace {

constexpr int kTurns = 10;

Model OnePixel(const Shape& shape) {
  Model model{.inputs = {{"x"}}, .outputs = {{"y"}}};
  Builder builder(model.graph);
  Pool pool{.window = Window::Of({1, 1})};
  pool.window.strides = {shape[1], shape[2]};
  model.graph.outputs = {builder.Add(pool, {builder.Input("x", DType::kFloat32, shape)})};
  return model;
}

class Runner {
 public:
  Runner(const TensorView& input, const Buffer* buffer, const char* isolate)
      : session_(OnePixel(input.shape), OpenDevices({"example"}, {{"example.isolate", isolate}}), {.threads = 1}) {
    request_.SetInput(0, input, buffer);
    request_.Run();
  }

  void Time(int runs) {
    for (int run = 0; run < runs; ++run) {
      const double start = Now();
      request_.Run();
      microseconds_.push_back((Now() - start) * 1e6);
    }
  }

  double Microseconds(double share) const { return Percentile(microseconds_, share); }

 private:
  Session session_;
  Request request_{session_};
  std::vector<double> microseconds_;
};

void Measure(const char* label, int64_t side, bool shared, int runs) {
  TensorView input{DType::kFloat32, {1, side, side, 4}};
  const std::shared_ptr<Buffer> memory = AllocateSharedBuffer(input.bytes());
  input.data = memory->data();
  std::ranges::fill(input.span<float>(), 1.0f);
  Runner inside(input, memory.get(), "0");
  Runner isolated(input, shared ? memory.get() : nullptr, "1");
  for (int turn = 0; turn < kTurns; ++turn) {
    inside.Time(runs / kTurns);
    isolated.Time(runs / kTurns);
  }
  std::printf("%-24s %10.1f %10.1f %10.1f %14.1f\n", label, inside.Microseconds(0.5), isolated.Microseconds(0.5),
              isolated.Microseconds(0.5) - inside.Microseconds(0.5),
              isolated.Microseconds(0.99) - inside.Microseconds(0.99));
}

}  // namespace
}  // namespace triga

int main() {
  std::printf("%-24s %10s %10s %10s %14s\n", "microseconds, median", "in process", "isolated", "added", "added at 99%");
  triga::Measure("1 kB in a shared buffer", 8, true, 20000);
  triga::Measure("16 MB in a shared buffer", 1024, true, 20000);
  triga::Measure("1 kB in plain memory", 8, false, 20000);
  triga::Measure("16 MB in plain memory", 1024, false, 200);
}
