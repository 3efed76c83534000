#include <numeric>

#include "drivers/cpu/layers/sweep.h"
#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"

// Convolutions, transposed convolutions and products with a constant matrix, each as sweeps of a filter.
namespace triga::cpu {
namespace {

/// Where a node's weights lie in their tensor.
struct WeightLayout {
  int64_t groups = 1;
  int64_t inputs = 0;  ///< Channels in each group.
  int64_t outputs = 0;
  int64_t input_step = 0;
  int64_t output_step = 0;
};

/// `taps` has the offset of each tap in the order of the sweep, or kZeroDepth.
Filter PackFilter(Lowering& lowering, const Node& node, const WeightLayout& layout, const Ints& taps,
                  int64_t taps_per_run) {
  const Tensor& weights = lowering[node.inputs[1]];
  ProductSource source{node, {weights, 0, layout.outputs, layout.output_step}, taps_per_run * layout.inputs};
  for (const int64_t tap : taps) {
    for (int64_t channel = 0; channel < layout.inputs; ++channel) {
      source.matrix.depth_offsets.push_back(tap == kZeroDepth ? tap : tap + channel * layout.input_step);
    }
  }
  Filter filter{.taps_per_run = taps_per_run, .split = lowering.MethodOf(node).split};
  for (int64_t group = 0; group < layout.groups; ++group) {
    source.matrix.first = group * (weights.shape.elements() / layout.groups);
    source.first_channel = group * layout.outputs;
    filter.groups.push_back(IsFloat32(weights) ? MakeFloatProduct(lowering, source)
                                               : MakeIntegerProduct(lowering, source));
  }
  return filter;
}

const char* PrecisionOf(const Filter& filter) { return filter.groups.front()->is_half() ? " fp16" : ""; }

OutputGrid DenseGrid(const Geometry& geometry) { return {0, 1, geometry.x.output, geometry.output_pixels()}; }

LineWork SweepLines(const Filter& filter, const Geometry& geometry, TensorId input, const Binding& binding,
                    const Ending& ending) {
  Sweep sweep(filter, geometry, DenseGrid(geometry), binding);
  LineWork work = geometry.Lines(input);
  work.scratch_bytes = sweep.ScratchBytes();
  work.weight_bytes = filter.groups.size() * filter.groups.front()->weight_bytes();
  work.run = [=, sweep = std::move(sweep), dtype = binding[input].dtype](const Frame& frame, int64_t image,
                                                                         Interval lines) {
    sweep.RunLines(frame, {.dtype = dtype, .data = frame.At(input)}, ending, image, lines);
  };
  return work;
}

Work RunSweeps(std::vector<Sweep> sweeps, TensorId input, const Binding& binding, const Ending& ending) {
  Work work;
  for (const Sweep& sweep : sweeps) {
    work.scratch_bytes = std::max(work.scratch_bytes, sweep.ScratchBytes());
    work.operations += sweep.operations();
  }
  work.run = [sweeps = std::move(sweeps), input, dtype = binding[input].dtype, ending](const Frame& frame) {
    const TensorView view{.dtype = dtype, .data = frame.At(input)};
    for (const Sweep& sweep : sweeps) sweep.Run(frame, view, ending);
  };
  return work;
}

/// The rows of the left operand are the pixels of a 1x1 convolution.
class DirectMatMul final : public WeightedLayer {
 public:
  DirectMatMul(Lowering& lowering, const Node& node) : input_(node.inputs[0]) {
    const Shape& shape = lowering[node.inputs[1]].shape;
    const bool transposed = node.op.Is<MatMul>() && node.op.As<MatMul>()->transpose_b;
    layout_ = transposed ? WeightLayout{1, shape[1], shape[0], 1, shape[1]}
                         : WeightLayout{1, shape[0], shape[1], shape[1], 1};
    filter_ = PackFilter(lowering, node, layout_, {0}, 1);
  }

  std::string name() const override { return fmt::format("matmul{}", PrecisionOf(filter_)); }

  Work Bind(const Binding& binding, const Ending& ending) const override {
    const int64_t rows = binding.ShapeOf(input_).elements() / layout_.inputs;
    const Geometry geometry{.y = {rows, rows}, .channels = layout_.inputs, .pixel_step = binding.PixelStep(input_)};
    return RunSweeps({Sweep(filter_, geometry, DenseGrid(geometry), binding)}, input_, binding, ending);
  }

  std::optional<LineWork> BindLines(const Binding& binding, const Ending& ending) const override {
    return SweepLines(filter_, Geometry::Of(Window::Of({1, 1}), binding, input_), input_, binding, ending);
  }

 private:
  TensorId input_;
  WeightLayout layout_;
  Filter filter_;
};

class DirectConv final : public WeightedLayer {
 public:
  DirectConv(Lowering& lowering, const Node& node, const Window& window, int64_t groups)
      : input_(node.inputs[0]), window_(window) {
    const Shape& shape = lowering[node.inputs[1]].shape;
    Ints taps(shape.Product(2, shape.rank()));
    std::iota(taps.begin(), taps.end(), 0);
    const WeightLayout layout{groups, shape[1], shape[0] / groups, std::ssize(taps), shape[1] * std::ssize(taps)};
    const bool taps_adjoin = groups == 1 && window.rank() == 2 && window.dilations[1] == 1;
    filter_ = PackFilter(lowering, node, layout, taps, taps_adjoin ? window.kernel[1] : 1);
  }

  std::string name() const override {
    return fmt::format("conv {}{}", Join(window_.kernel, "x"), PrecisionOf(filter_));
  }

  Work Bind(const Binding& binding, const Ending& ending) const override {
    const Geometry geometry = Geometry::Of(window_, binding, input_);
    return RunSweeps({Sweep(filter_, geometry, DenseGrid(geometry), binding)}, input_, binding, ending);
  }

  std::optional<LineWork> BindLines(const Binding& binding, const Ending& ending) const override {
    return SweepLines(filter_, Geometry::Of(window_, binding, input_), input_, binding, ending);
  }

 private:
  TensorId input_;
  const Window& window_;
  Filter filter_;
};

/// Along one axis of a transposed convolution, the outputs o with (o + before) % stride == index. They are an ordinary
/// convolution of stride 1 with those taps that reach them, last tap first.
struct Phase {
  Phase(const WindowAxis& axis, int64_t phase) : index(phase) {
    for (int64_t tap = axis.kernel - 1; tap >= 0; --tap) {
      if (tap * axis.dilation % axis.stride == phase) taps.push_back(tap);
    }
    if (taps.empty()) taps.push_back(kZeroDepth);
  }

  int64_t FirstOutput(const WindowAxis& axis) const {
    return ((index - axis.before) % axis.stride + axis.stride) % axis.stride;
  }

  WindowAxis AsConvolution(const WindowAxis& axis) const {
    const int64_t first = FirstOutput(axis);
    return {.input = axis.input,
            .output = CeilDiv(std::max<int64_t>(0, axis.output - first), axis.stride),
            .kernel = std::ssize(taps),
            .dilation = axis.dilation / std::gcd(axis.dilation, axis.stride),
            .before = taps[0] == kZeroDepth ? 0 : (taps[0] * axis.dilation - first - axis.before) / axis.stride};
  }

  int64_t index;
  Ints taps;
};

class DirectConvTranspose final : public WeightedLayer {
 public:
  DirectConvTranspose(Lowering& lowering, const Node& node)
      : input_(node.inputs[0]), op_(*node.op.As<ConvTranspose>()) {
    const Shape& shape = lowering[node.inputs[1]].shape;
    const int64_t area = shape.Product(2, shape.rank());
    const WeightLayout layout{op_.groups, shape[0] / op_.groups, shape[1], shape[1] * area, area};
    outputs_ = shape[1] * op_.groups;
    const Geometry geometry = Geometry::Of(op_, Shape::Filled(shape.rank(), kUnknown));
    for (int64_t index = 0; index < geometry.y.stride * geometry.x.stride; ++index) {
      const Phase y(geometry.y, index / geometry.x.stride);
      const Phase x(geometry.x, index % geometry.x.stride);
      Ints taps;
      for (const int64_t row : y.taps) {
        for (const int64_t column : x.taps) {
          taps.push_back(row == kZeroDepth || column == kZeroDepth ? kZeroDepth : row * geometry.x.kernel + column);
        }
      }
      parts_.push_back({y, x, PackFilter(lowering, node, layout, taps, 1)});
    }
  }

  std::string name() const override {
    return fmt::format("transposed conv {}{}", Join(op_.window.kernel, "x"), PrecisionOf(parts_.front().filter));
  }

  Work Bind(const Binding& binding, const Ending& ending) const override {
    const Geometry whole = Geometry::Of(op_, binding, input_);
    const OutputGrid dense = DenseGrid(whole);
    std::vector<Sweep> sweeps;
    for (const auto& [y, x, filter] : parts_) {
      const Geometry geometry{whole.images, y.AsConvolution(whole.y), x.AsConvolution(whole.x), whole.channels,
                              whole.pixel_step};
      const OutputGrid grid{y.FirstOutput(whole.y) * dense.line_step + x.FirstOutput(whole.x) * dense.pixel_step,
                            whole.x.stride * dense.pixel_step, whole.y.stride * dense.line_step, dense.image_step};
      if (geometry.output_pixels() > 0) sweeps.emplace_back(filter, geometry, grid, binding);
    }
    const FloatEnding rest(binding.kernels, ending);
    if (binding[input_].dtype != DType::kFloat32 || !rest.has_rest() || ending.residual != kNone) {
      return RunSweeps(std::move(sweeps), input_, binding, ending);
    }
    // A phase's outputs lie apart, often one to a pixel, so the activation waits until they fill whole vectors.
    Work work = RunSweeps(std::move(sweeps), input_, binding, {.out = ending.out, .out_step = ending.out_step});
    const Partition lines = Partition::AmongThreads(whole.images * whole.y.output,
                                                    static_cast<double>(whole.x.output * outputs_), binding.threads);
    work.run = [=, this, sum = std::move(work.run)](const Frame& frame) {
      sum(frame);
      ForEach(frame, lines, [&](int64_t line, int) {
        rest.Finish(ending.OutAt(frame, {line * dense.line_step}), {}, {whole.x.output, outputs_});
      });
    };
    return work;
  }

 private:
  struct Part {
    Phase y;
    Phase x;
    Filter filter;
  };

  TensorId input_;
  const ConvTranspose& op_;
  int64_t outputs_;
  std::vector<Part> parts_;
};

}  // namespace

std::unique_ptr<WeightedLayer> MakeDirect(Lowering& lowering, const Node& node) {
  if (const auto* conv = node.op.As<Conv>())
    return std::make_unique<DirectConv>(lowering, node, conv->window, conv->groups);
  if (const auto* conv = node.op.As<IntegerConv>()) {
    return std::make_unique<DirectConv>(lowering, node, conv->window, conv->groups);
  }
  if (node.op.Is<ConvTranspose>()) return std::make_unique<DirectConvTranspose>(lowering, node);
  return std::make_unique<DirectMatMul>(lowering, node);
}

}  // namespace triga::cpu
