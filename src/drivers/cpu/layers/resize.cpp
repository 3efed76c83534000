#include "ir/ops/resize.h"

#include "drivers/cpu/layers/predicates.h"
#include "drivers/cpu/lowering.h"

namespace triga::cpu {
namespace {

AxisSamples SingleSample() {
  AxisSamples samples(1, 1);
  samples.indices[0] = 0;
  samples.weights[0] = 1;
  return samples;
}

/// How one axis is resampled, with the indices turned into offsets.
struct ResizedAxis {
  int64_t input = 1;
  int64_t output = 1;
  AxisSamples samples = SingleSample();
};

/// A resize of [images][y][x][channels]: each output line blends whole input rows, and then pixels of that row.
struct Resampling {
  void RunLine(const Frame& frame, int64_t line, int thread) const {
    const int64_t row_length = x.input * channels;
    const int64_t first_tap = line % y.output * y.samples.taps;
    const std::byte* image = frame.At(input) + line / y.output * y.input * row_length * SizeOf(from.dtype);
    BlendCall across{.input = image + y.samples.indices[first_tap] * SizeOf(from.dtype),
                     .offsets = x.samples.indices.data(),
                     .weights = x.samples.weights.data(),
                     .out = frame.At(output) + line * x.output * channels * SizeOf(to.dtype),
                     .pixels = x.output,
                     .taps = x.samples.taps,
                     .channels = channels,
                     .from = from,
                     .to = to};
    if (y.samples.taps > 1) {
      blend({image, &y.samples.indices[first_tap], &y.samples.weights[first_tap], frame.Scratch(thread), 1,
             y.samples.taps, row_length, from});
      across.input = frame.Scratch(thread);
      across.from = {};
    }
    blend(across);
  }

  void (*blend)(const BlendCall&);
  TensorId input;
  TensorId output;
  Encoding from;
  Encoding to;
  ResizedAxis y;
  ResizedAxis x;
  int64_t channels = 1;
};

Work BindResize(const Binding& binding, const Node& node, Resampling plan) {
  const Resize& resize = *node.op.As<Resize>();
  const Shape& shape = binding.ShapeOf(plan.input);
  const Shape strides = DenseStrides(shape);
  const std::vector<TensorView> operands = binding.Views(node.inputs);
  std::vector<std::pair<int, ResizedAxis>> resized;
  for (int index = 0; index < (resize.axes.empty() ? shape.rank() : std::ssize(resize.axes)); ++index) {
    const int axis = resize.axes.empty() ? index : shape.Axis(resize.axes[index]);
    AxisSamples samples = resize.Samples(operands, index);
    if (samples.ChangeNothing(shape[axis])) continue;
    for (int64_t& offset : samples.indices) offset *= strides[axis];
    resized.emplace_back(axis, ResizedAxis{shape[axis], binding.ShapeOf(plan.output)[axis], std::move(samples)});
  }
  if (resized.size() == 2 && resized[0].first > resized[1].first) std::swap(resized[0], resized[1]);
  if (resized.empty() || resized.size() > 2 || resized.back().first > resized.front().first + 1) {
    return ReferenceWork(node, binding);
  }
  plan.channels = strides[resized.back().first];
  plan.x = std::move(resized.back().second);
  if (resized.size() == 2) plan.y = std::move(resized.front().second);

  const double line_cycles =
      static_cast<double>(plan.x.output * plan.x.samples.taps * CeilDiv(plan.channels, binding.kernels.lanes)) * 4;
  const Partition lines =
      Partition::AmongThreads(shape.Product(0, resized.front().first) * plan.y.output, line_cycles, binding.threads);
  Work work{.scratch_bytes = plan.x.input * plan.channels * sizeof(float)};
  work.run = [plan = std::move(plan), lines](const Frame& frame) {
    ForEach(frame, lines, [&](int64_t line, int thread) { plan.RunLine(frame, line, thread); });
  };
  return work;
}

}  // namespace

std::unique_ptr<Layer> LowerResize(Lowering& lowering, const Node& node) {
  const Resize* resize = node.op.As<Resize>();
  if (!resize || resize->coordinates == Coordinates::kCropAndResize) return nullptr;
  const Tensor& input = lowering[node.inputs[0]];
  if (!IsFloat32(input) && !HasIntegerKernel(lowering.graph, node)) return nullptr;
  const Resampling plan{lowering.kernels.blend, node.inputs[0], node.outputs[0], EncodingOf(input),
                        EncodingOf(lowering[node.outputs[0]])};
  return MakeLayer("resize", node, [=, &node](const Binding& binding) { return BindResize(binding, node, plan); });
}

}  // namespace triga::cpu
