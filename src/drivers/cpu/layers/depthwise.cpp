#include <array>
#include <optional>

#include "drivers/cpu/layers/geometry.h"
#include "drivers/cpu/layers/product.h"
#include "drivers/cpu/layers/requantization.h"
#include "ir/ops/convolution.h"

namespace triga::cpu {
namespace {

constexpr int64_t kMostKernelRows = 64;
/// Quantized operands are multiplied as floats that hold integers, which is exact while sums stay below 2^24.
constexpr int64_t kMostExactTaps = (1 << 24) / (255 * 255);

class Depthwise final : public WeightedLayer {
 public:
  Depthwise(Lowering& lowering, const Node& node)
      : kernels_(lowering.kernels),
        input_(node.inputs[0]),
        window_(node.op.As<Conv>()->window),
        centered_{lowering[input_].dtype, 1, EncodingOf(lowering[input_]).zero_point} {
    const Tensor& weights = lowering[node.inputs[1]];
    const int64_t channels = weights.shape[0];
    const int64_t taps = weights.shape.elements() / channels;
    weights_ = lowering.weights.Keep<float>(taps * channels, [&](float* out) {
      TensorView stored = weights.view();
      stored.quantization = nullptr;
      const std::vector<float> values = ToFloats(stored);
      const std::vector<int32_t> zero_points = WeightZeroPoints(lowering.graph, node, {0, channels});
      for (int64_t tap = 0; tap < taps; ++tap) {
        for (int64_t channel = 0; channel < channels; ++channel) {
          *out++ = values[channel * taps + tap] - static_cast<float>(zero_points[channel]);
        }
      }
    });
    if (weights.quantization) {
      requantization_.emplace(lowering, node, Interval{0, channels}, channels);
    } else {
      bias_ = lowering.weights.Keep<float>(
          channels, [&](float* out) { CopyBias(BiasOf(lowering.graph, node), 0, channels, channels, out); });
    }
  }

  std::string name() const override { return fmt::format("depthwise conv {}", Join(window_.kernel, "x")); }

  Work Bind(const Binding& binding, const Ending& ending) const override {
    const Geometry geometry = Geometry::Of(window_, binding.ShapeOf(input_), true);
    const auto& [images, y, x, channels] = geometry;
    const double line_operations = 2.0 * static_cast<double>(x.output * channels * y.kernel * x.kernel);
    const Partition lines =
        Partition::AmongThreads(images * y.output, line_operations / kernels_.lanes, binding.threads);
    const size_t output_size = SizeOf(binding[ending.out].dtype);
    Work work{.operations = line_operations * static_cast<double>(lines.total)};
    if (requantization_)
      work.scratch_bytes = (RingRows(geometry) * RingStep(geometry) + x.output * channels) * sizeof(float);
    work.run = [=, this](const Frame& frame) {
      frame.threads.For(lines.parts, [&](int64_t part, int thread) {
        if (requantization_) {
          RunQuantized(frame, geometry, {frame.At(ending.out), static_cast<int64_t>(output_size)}, lines[part], thread);
        } else {
          RunFloat(frame, geometry, ending, lines[part]);
        }
      });
    };
    return work;
  }

 private:
  static int64_t RingRows(const Geometry& geometry) {
    return std::clamp<int64_t>(geometry.y.input, 1, Reach(geometry.y, 1));
  }
  static int64_t RingStep(const Geometry& geometry) { return geometry.x.input * geometry.channels; }

  /// Computes one output line, counted through all images. `input_row` takes a row counted the same way.
  template <class InputRow>
  void RunLine(DepthwiseRow row, const Geometry& geometry, int64_t line, const InputRow& input_row) const {
    const auto& [images, y, x, channels] = geometry;
    const Taps taps(y, line % y.output);
    std::array<const float*, kMostKernelRows> inputs;
    for (int64_t tap = 0; tap < taps.count; ++tap) {
      inputs[tap] = input_row(line / y.output * y.input + taps.cell + tap * y.dilation);
    }
    row.inputs = inputs.data();
    row.weights = weights_ + taps.first * x.kernel * channels;
    row.kernel_rows = taps.count;
    row.kernel_width = x.kernel;
    row.stride = x.stride;
    row.dilation = x.dilation;
    row.pad = x.before;
    row.input_width = x.input;
    row.output_width = x.output;
    row.channels = channels;
    kernels_.depthwise(row);
  }

  void RunFloat(const Frame& frame, const Geometry& geometry, const Ending& ending, Interval lines) const {
    const FloatEnding rest(kernels_, ending);
    const int64_t length = geometry.x.output * geometry.channels;
    for (int64_t line = lines.begin; line < lines.end; ++line) {
      float* out = frame.At<float>(ending.out) + line * length;
      RunLine({.bias = bias_, .out = out, .bounds = rest.bounds()}, geometry, line,
              [&](int64_t row) { return frame.At<float>(input_) + row * RingStep(geometry); });
      rest.Finish({out, length}, nullptr, {1, length});
    }
  }

  /// Each input row is widened once, into a ring of as many rows as a window spans. `out`'s step is its element size.
  void RunQuantized(const Frame& frame, const Geometry& geometry, Rows<std::byte> out, Interval lines,
                    int thread) const {
    const int64_t step = RingStep(geometry);
    const int64_t ring_rows = RingRows(geometry);
    const int64_t length = geometry.x.output * geometry.channels;
    float* ring = frame.Scratch<float>(thread);
    float* floats = ring + ring_rows * step;
    int64_t widened_until = 0;
    const auto widened = [&](int64_t row) {
      float* slot = ring + row % ring_rows * step;
      // With dilation, the rows of one window are not the rows of the one before.
      if (row >= widened_until || geometry.y.dilation > 1) {
        kernels_.dequantize({frame.At(input_) + row * step}, {slot}, {1, step}, centered_);
        widened_until = row + 1;
      }
      return slot;
    };
    const Requantization& rest = *requantization_;
    for (int64_t line = lines.begin; line < lines.end; ++line) {
      void* destination = out.data + line * length * out.step;
      RunLine({.scales = rest.scales(),
               .bias = rest.offsets(),
               .out = rest.through_floats() ? floats : destination,
               .encoding = rest.encoding(),
               .bounds = rest.bounds()},
              geometry, line, widened);
      if (rest.through_floats()) rest.Finish({floats}, {destination}, {1, length});
    }
  }

  const Kernels& kernels_;
  TensorId input_;
  const Window& window_;
  Encoding centered_;  ///< Takes the input's zero point off and leaves its scale to the end.
  const float* weights_;
  const float* bias_ = nullptr;
  std::optional<Requantization> requantization_;
};

}  // namespace

bool IsDepthwise(const Graph& graph, const Node& node) {
  const Conv* conv = node.op.As<Conv>();
  const Tensor& weights = graph[node.inputs[1]];
  if (!conv || conv->groups == 1 || weights.shape[0] != conv->groups || weights.shape[1] != 1) return false;
  return weights.shape[2] <= kMostKernelRows &&
         (!weights.quantization || weights.shape.elements() / conv->groups <= kMostExactTaps);
}

std::unique_ptr<WeightedLayer> MakeDepthwise(Lowering& lowering, const Node& node) {
  return std::make_unique<Depthwise>(lowering, node);
}

}  // namespace triga::cpu
