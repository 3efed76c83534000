#include "drivers/cpu/layer.h"

#include "ir/interpreter.h"

namespace triga::cpu {
namespace {

constexpr double kLeastCyclesForTask = 6000;

/// Small enough that a thread which starts late, or runs on a slower core, leaves the others something to take.
constexpr int kTasksForThread = 4;

}  // namespace

std::vector<TensorView> Binding::Views(const std::vector<TensorId>& ids) const {
  std::vector<TensorView> views;
  views.reserve(ids.size());
  for (const TensorId id : ids) views.push_back(id == kNone ? TensorView{} : shapes[id]);
  return views;
}

int UsefulThreads(double cycles, int threads) {
  return static_cast<int>(std::clamp<double>(cycles / kLeastCyclesForTask, 1, threads));
}

Partition Partition::AmongThreads(int64_t total, double cycles, int threads) {
  const int tasks = UsefulThreads(static_cast<double>(total) * cycles, threads == 1 ? 1 : threads * kTasksForThread);
  return {total, std::clamp<int64_t>(total, 1, tasks > threads ? tasks / threads * threads : tasks)};
}

Work ReferenceWork(const Node& node, const Binding& binding) {
  return {
      .run = [&node, in = binding.Views(node.inputs), out = binding.Views(node.outputs)](const Frame& frame) mutable {
        for (size_t index = 0; index < in.size(); ++index) in[index].data = frame.At(node.inputs[index]);
        for (size_t index = 0; index < out.size(); ++index) out[index].data = frame.At(node.outputs[index]);
        EvaluateNode(node, in, out);
      }};
}

}  // namespace triga::cpu
