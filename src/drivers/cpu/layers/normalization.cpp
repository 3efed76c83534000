#include "ir/ops/normalization.h"

#include "drivers/cpu/layers/axes.h"
#include "drivers/cpu/lowering.h"

namespace triga::cpu {
namespace {

/// Runs `kernel` on each outer index. `complete` fills in whatever else a call needs from the frame.
template <class Call, class Complete>
Work ForOuter(const Binding& binding, const Node& node, Along along, void (*kernel)(const Call&), Complete complete) {
  const int64_t size = along.length * along.inner;
  const Partition tasks = Partition::AmongThreads(along.outer, 50 + static_cast<double>(size), binding.threads);
  const auto run = [=, &node](const Frame& frame) {
    ForEach(frame, tasks, [&](int64_t outer, int) {
      Call call{frame.At<float>(node.inputs[0]) + outer * size, frame.At<float>(node.outputs[0]) + outer * size,
                along.length, along.inner};
      complete(frame, call);
      kernel(call);
    });
  };
  return {.run = run, .may_overwrite = node.inputs[0]};
}

}  // namespace

std::unique_ptr<Layer> LowerSoftmax(Lowering& lowering, const Node& node) {
  const Softmax* softmax = node.op.As<Softmax>();
  if (!softmax || !IsFloat32(lowering[node.inputs[0]])) return nullptr;
  return MakeLayer("softmax", node, [softmax, &node](const Binding& binding) {
    return ForOuter(binding, node, *Along::Axes(binding.ShapeOf(node.inputs[0]), {softmax->axis}),
                    binding.kernels.softmax, [softmax](const Frame&, SoftmaxCall& call) { call.log = softmax->log; });
  });
}

std::unique_ptr<Layer> LowerNormalize(Lowering& lowering, const Node& node) {
  const Normalize* normalize = node.op.As<Normalize>();
  if (!normalize || !IsFloat32(lowering[node.inputs[0]])) return nullptr;
  return MakeLayer("normalize", node, [normalize, &node](const Binding& binding) {
    const std::optional<Along> along = Along::Axes(binding.ShapeOf(node.inputs[0]), normalize->axes);
    if (!along || along->length == 1) return ReferenceWork(node, binding);
    const int64_t contiguous = along->inner == 1 ? along->length : along->inner;
    for (const TensorId affine : {node.input(1), node.input(2)}) {
      if (affine != kNone && binding.ShapeOf(affine).elements() != contiguous) return ReferenceWork(node, binding);
    }
    return ForOuter(binding, node, *along, binding.kernels.normalize,
                    [normalize, &node](const Frame& frame, NormalizeCall& call) {
                      call.scale = frame.At<float>(node.input(1));
                      call.bias = frame.At<float>(node.input(2));
                      call.epsilon = normalize->epsilon;
                      call.subtract_mean = normalize->subtract_mean;
                    });
  });
}

}  // namespace triga::cpu
