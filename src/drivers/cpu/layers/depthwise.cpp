#include "drivers/cpu/layers/depthwise.h"

#include <array>

#include "ir/ops/convolution.h"

namespace triga::cpu {
namespace {

/// Quantized operands are multiplied as floats that hold integers, which is exact while sums stay below 2^24.
constexpr int64_t kMostExactTaps = (1 << 24) / (255 * 255);

/// Multiplies floats: the model's own, or bytes that are widened a row at a time.
class FloatDepthwise final : public DepthwiseLayer {
 public:
  FloatDepthwise(Lowering& lowering, const Node& node)
      : DepthwiseLayer(lowering, node), centered_{lowering[input_].dtype, 1, EncodingOf(lowering[input_]).zero_point} {
    const Tensor& weights = lowering[node.inputs[1]];
    const int64_t taps = weights.shape.elements() / channels_;
    weights_ = lowering.weights.Keep<float>(taps * channels_, [&](float* out) {
      kernels_.transpose({CenteredWeights(lowering.graph, node).data(), taps}, {out, channels_}, {channels_, taps});
    });
    if (weights.quantization) {
      requantization_.emplace(lowering, node, Interval{0, channels_}, channels_);
    } else {
      bias_ = lowering.weights.Keep<float>(
          channels_, [&](float* out) { CopyBias(BiasOf(lowering.graph, node), 0, channels_, channels_, out); });
    }
  }

  bool reads_nested() const override { return !requantization_; }

 private:
  using InputRows = std::array<const void*, kMostKernelRows>;

  static int64_t RingRows(const Geometry& geometry) {
    return std::clamp<int64_t>(geometry.y.input, 1, Reach(geometry.y, 1));
  }

  size_t ScratchBytes(const Geometry& geometry) const override {
    if (!requantization_) return 0;
    return (RingRows(geometry) * geometry.x.input + geometry.x.output) * channels_ * sizeof(float);
  }

  void RunBand(const Band& band) const override { requantization_ ? RunWidened(band) : RunInPlace(band); }

  /// Points `row` at the operands of one line. `input_row` takes a row of the band's image.
  template <class InputRow>
  void Aim(DepthwiseRow& row, InputRows& inputs, const Band& band, int64_t line, const InputRow& input_row) const {
    const WindowAxis& y = band.geometry.y;
    const Taps taps(y, line);
    for (int64_t tap = 0; tap < taps.count; ++tap) inputs[tap] = input_row(taps.cell + tap * y.dilation);
    row.inputs = inputs.data();
    row.weights = weights_ + taps.first * row.kernel_width * channels_;
    row.kernel_rows = taps.count;
  }

  void RunInPlace(const Band& band) const {
    const Geometry& geometry = band.geometry;
    const FloatEnding rest(kernels_, band.ending);
    const int64_t row_step = geometry.x.input * geometry.pixel_step;
    const float* image = band.frame.At<float>(input_) + band.image * geometry.y.input * row_step;
    DepthwiseRow row = RowOf(geometry);
    row.input_step = geometry.pixel_step;
    row.output_step = band.ending.out_step;
    row.bounds = rest.bounds();
    row.bias = bias_;
    InputRows inputs;
    for (int64_t line = band.lines.begin; line < band.lines.end; ++line) {
      const Rows<float> out =
          band.ending.OutAt(band.frame, {(band.image * geometry.y.output + line) * geometry.x.output});
      row.out = out.data;
      Aim(row, inputs, band, line, [&](int64_t index) { return image + index * row_step; });
      kernels_.depthwise(row);
      rest.Finish(out, {}, {geometry.x.output, channels_});
    }
  }

  /// Each input row is widened once, into a ring of as many rows as a window spans.
  void RunWidened(const Band& band) const {
    const Geometry& geometry = band.geometry;
    const int64_t step = geometry.x.input * channels_;
    const int64_t ring_rows = RingRows(geometry);
    auto* ring = reinterpret_cast<float*>(band.scratch);
    int64_t widened_until = 0;
    const auto widened = [&](int64_t index) {
      float* slot = ring + index % ring_rows * step;
      // With dilation, the rows of one window are not the rows of the one before.
      if (index >= widened_until || geometry.y.dilation > 1) {
        const std::byte* bytes = band.frame.At(input_) + (band.image * geometry.y.input + index) * step;
        kernels_.dequantize({bytes}, {slot}, {1, step}, centered_);
        widened_until = index + 1;
      }
      return slot;
    };
    DepthwiseRow row = RowOf(geometry);
    InputRows inputs;
    for (int64_t line = band.lines.begin; line < band.lines.end; ++line) {
      Aim(row, inputs, band, line, widened);
      RunRequantized(band, line, *requantization_, kernels_.depthwise, row, ring + ring_rows * step);
    }
  }

  Encoding centered_;  ///< Takes the input's zero point off and leaves its scale to the end.
  const float* weights_;
  const float* bias_ = nullptr;
  std::optional<Requantization> requantization_;
};

}  // namespace

DepthwiseLayer::DepthwiseLayer(Lowering& lowering, const Node& node)
    : kernels_(lowering.kernels),
      input_(node.inputs[0]),
      window_(node.op.As<Conv>()->window),
      channels_(lowering[node.inputs[1]].shape[0]) {}

Work DepthwiseLayer::Bind(const Binding& binding, const Ending& ending) const {
  const Geometry geometry = Geometry::Of(window_, binding, input_, true);
  const int64_t height = geometry.y.output;
  const double line_operations =
      2.0 * static_cast<double>(geometry.x.output * channels_ * geometry.y.kernel * geometry.x.kernel);
  Partition lines =
      Partition::AmongThreads(geometry.images * height, line_operations / kernels_.lanes, binding.threads);
  // A band converts again the rows that it shares with the one before.
  lines.parts = std::min(lines.parts, RoundUp(CeilDiv(lines.total, 4 * geometry.y.kernel), binding.threads));
  const auto run = [=, this](const Frame& frame) {
    frame.threads.For(lines.parts, [&](int64_t part, int thread) {
      const Interval own = lines[part];
      for (int64_t image = own.begin / height; image * height < own.end; ++image) {
        RunBand({frame, geometry, ending, image, own.Within(image, height), frame.Scratch(thread)});
      }
    });
  };
  return {.run = run,
          .scratch_bytes = ScratchBytes(geometry),
          .operations = line_operations * static_cast<double>(lines.total)};
}

std::optional<LineWork> DepthwiseLayer::BindLines(const Binding& binding, const Ending& ending) const {
  const Geometry geometry = Geometry::Of(window_, binding, input_);
  LineWork work = geometry.Lines(input_);
  work.scratch_bytes = ScratchBytes(geometry);
  work.weight_bytes = geometry.y.kernel * geometry.x.kernel * channels_ * sizeof(float);
  work.run = [=, this](const Frame& frame, int64_t image, Interval lines) {
    RunBand({frame, geometry, ending, image, lines, frame.Scratch(0)});
  };
  return work;
}

DepthwiseRow DepthwiseLayer::RowOf(const Geometry& geometry) {
  const WindowAxis& x = geometry.x;
  return {.kernel_width = x.kernel,
          .stride = x.stride,
          .dilation = x.dilation,
          .pad = x.before,
          .input_width = x.input,
          .output_width = x.output,
          .channels = geometry.channels,
          .input_step = geometry.channels,
          .output_step = geometry.channels};
}

void DepthwiseLayer::RunRequantized(const Band& band, int64_t line, const Requantization& requantization,
                                    void (*kernel)(const DepthwiseRow&), DepthwiseRow row, float* floats) {
  const int64_t pixel = (band.image * band.geometry.y.output + line) * row.output_width;
  const Rows<void> out = band.ending.OutAt(band.frame, {pixel}, requantization.output_size());
  row.scales = requantization.scales();
  row.bias = requantization.offsets();
  row.encoding = requantization.encoding();
  row.bounds = requantization.bounds();
  row.out = requantization.through_floats() ? floats : out.data;
  row.output_step = requantization.through_floats() ? row.channels : out.step;
  kernel(row);
  if (requantization.through_floats())
    requantization.Finish({floats, row.channels}, out, {row.output_width, row.channels});
}

std::vector<float> DepthwiseLayer::CenteredWeights(const Graph& graph, const Node& node) {
  TensorView stored = graph[node.inputs[1]].view();
  stored.quantization = nullptr;
  std::vector<float> values = ToFloats(stored);
  const std::vector<int32_t> zero_points = WeightZeroPoints(graph, node, {0, stored.shape[0]});
  const size_t taps = values.size() / zero_points.size();
  for (size_t index = 0; index < values.size(); ++index) values[index] -= static_cast<float>(zero_points[index / taps]);
  return values;
}

bool IsDepthwise(const Graph& graph, const Node& node) {
  const Conv* conv = node.op.As<Conv>();
  const Tensor& weights = graph[node.inputs[1]];
  if (!conv || conv->groups == 1 || weights.shape[0] != conv->groups || weights.shape[1] != 1) return false;
  return weights.shape[2] <= DepthwiseLayer::kMostKernelRows &&
         (!weights.quantization || weights.shape.elements() / conv->groups <= kMostExactTaps);
}

std::unique_ptr<WeightedLayer> MakeDepthwise(Lowering& lowering, const Node& node) {
  std::unique_ptr<WeightedLayer> quads = MakeQuadDepthwise(lowering, node);
  return quads ? std::move(quads) : std::make_unique<FloatDepthwise>(lowering, node);
}

}  // namespace triga::cpu
