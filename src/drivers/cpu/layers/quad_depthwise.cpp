#include <array>
#include <cstring>
#include <numeric>

#include "drivers/cpu/layers/depthwise.h"
#include "ir/ops/convolution.h"

namespace triga::cpu {
namespace {

constexpr int64_t kQuad = 4;

/// A depthwise convolution of bytes, for processors that multiply four of them at a time.
///
/// Each four rows of the input are interleaved once, into a *quad* that has a word for each pixel and channel. A window
/// starts at one of four *phases* within a quad, and each phase has its own weights: zero for the rows outside the
/// window. Padding is really there, and holds the zero point, so one correction for each channel takes that off again.
class QuadDepthwise final : public DepthwiseLayer {
 public:
  QuadDepthwise(Lowering& lowering, const Node& node)
      : DepthwiseLayer(lowering, node),
        zero_byte_(EncodingOf(lowering[input_]).zero_point),
        flips_(lowering[input_].dtype != kernels_.quad_depthwise.input),
        ring_quads_(QuadsFrom(kQuad - 1)),
        requantization_(lowering, node, {0, channels_}, channels_) {
    const int64_t taps = window_.kernel[0] * window_.kernel[1];
    corrections_ = lowering.weights.Keep<int32_t>(channels_, [&](int32_t* out) {
      const std::vector<float> weights = CenteredWeights(lowering.graph, node);
      const bool is_signed = kernels_.quad_depthwise.input == DType::kInt8;
      const int32_t zero_point = is_signed ? static_cast<int8_t>(staged_zero()) : staged_zero();
      for (auto first = weights.begin(); first != weights.end(); first += taps) {
        *out++ = -zero_point * static_cast<int32_t>(std::accumulate(first, first + taps, 0.0f));
      }
    });
    weights_ = lowering.weights.Keep<int32_t>(kQuad * phase_step(), [&](int32_t* out) {
      std::fill_n(out, kQuad * phase_step(), 0);
      Pack(CenteredWeights(lowering.graph, node), reinterpret_cast<int8_t*>(out));
    });
  }

  bool reads_nested() const override { return false; }

 private:
  uint8_t staged_zero() const { return zero_byte_ ^ (flips_ ? 0x80 : 0); }
  int64_t QuadsFrom(int64_t phase) const { return CeilDiv(phase + window_.kernel[0], kQuad); }
  int64_t phase_step() const { return ring_quads_ * window_.kernel[1] * channels_; }

  /// As [phase][quad][column][channel][row of the quad].
  void Pack(const std::vector<float>& weights, int8_t* out) const {
    const int64_t height = window_.kernel[0];
    const int64_t width = window_.kernel[1];
    for (int64_t phase = 0; phase < kQuad; ++phase) {
      for (int64_t tap = 0; tap < height * width; ++tap) {
        const int64_t row = phase + tap / width;
        int8_t* to =
            out + (phase * phase_step() + (row / kQuad * width + tap % width) * channels_) * kQuad + row % kQuad;
        for (int64_t channel = 0; channel < channels_; ++channel) {
          to[channel * kQuad] = static_cast<int8_t>(weights[channel * height * width + tap]);
        }
      }
    }
  }

  /// In words, with the padding.
  int64_t QuadStep(const Geometry& geometry) const {
    const WindowAxis& x = geometry.x;
    return RoundUp(std::max(x.before + x.input, Reach(x, x.output)) * channels_, kAlignment);
  }

  /// The ring of quads, a line of floats, and a row of zero points.
  size_t ScratchBytes(const Geometry& geometry) const override {
    return (ring_quads_ * QuadStep(geometry) + geometry.x.output * channels_) * kQuad + geometry.x.input * channels_;
  }

  void RunBand(const Band& band) const override {
    const WindowAxis& y = band.geometry.y;
    const WindowAxis& x = band.geometry.x;
    const int64_t quad_step = QuadStep(band.geometry);
    const int64_t length = x.input * channels_;
    auto* ring = reinterpret_cast<int32_t*>(band.scratch);
    auto* floats = reinterpret_cast<float*>(ring + ring_quads_ * quad_step);
    auto* zeros = reinterpret_cast<uint8_t*>(floats + x.output * channels_);
    std::memset(zeros, zero_byte_, length);
    const int64_t left = x.before * channels_;
    for (int32_t* quad = ring; quad != ring + ring_quads_ * quad_step; quad += quad_step) {
      std::memset(quad, staged_zero(), left * kQuad);
      std::memset(quad + left + length, staged_zero(), (quad_step - left - length) * kQuad);
    }

    // Quads count from the band's first row, and hold none after its last: a stack may not have computed those yet.
    const int64_t top = band.lines.begin * y.stride - y.before;
    const int64_t bottom = std::min(y.input, top + Reach(y, band.lines.size()));
    int64_t interleaved_until = 0;
    const auto interleaved = [&](int64_t quad) {
      int32_t* slot = ring + quad % ring_quads_ * quad_step;
      if (quad < interleaved_until) return slot;
      std::array<const uint8_t*, kQuad> rows;
      for (int64_t row = top + quad * kQuad; const uint8_t*& from : rows) {
        from =
            row >= 0 && row < bottom ? band.frame.At<uint8_t>(input_) + (band.image * y.input + row) * length : zeros;
        ++row;
      }
      kernels_.quad_depthwise.interleave(rows.data(), flips_, slot + left, length);
      interleaved_until = quad + 1;
      return slot;
    };

    std::array<const void*, kMostKernelRows> inputs;
    DepthwiseRow row = RowOf(band.geometry);
    row.inputs = inputs.data();
    row.corrections = corrections_;
    row.pad = 0;
    row.input_width = Reach(x, x.output);
    for (int64_t line = band.lines.begin; line < band.lines.end; ++line) {
      const int64_t first_row = (line - band.lines.begin) * y.stride;
      row.kernel_rows = QuadsFrom(first_row % kQuad);
      row.weights = weights_ + first_row % kQuad * phase_step();
      for (int64_t quad = 0; quad < row.kernel_rows; ++quad) inputs[quad] = interleaved(first_row / kQuad + quad);
      RunRequantized(band, line, requantization_, kernels_.quad_depthwise.run, row, floats);
    }
  }

  uint8_t zero_byte_;
  bool flips_;
  int64_t ring_quads_;
  Requantization requantization_;
  const int32_t* corrections_;
  const int32_t* weights_;
};

}  // namespace

std::unique_ptr<WeightedLayer> MakeQuadDepthwise(Lowering& lowering, const Node& node) {
  const Tensor& weights = lowering[node.inputs[1]];
  const Window& window = node.op.As<Conv>()->window;
  if (!lowering.kernels.quad_depthwise.run || !weights.quantization || window.rank() != 2) return nullptr;
  // Padding that is really there must be small, and weights less their zero points must still be bytes.
  const auto is_narrow = [&](int64_t pad) { return pad >= 0 && pad <= window.kernel[1]; };
  const auto is_centered = [&](int32_t zero_point) { return zero_point == (weights.dtype == DType::kInt8 ? 0 : 128); };
  const std::vector<int32_t>& zero_points = weights.quantization->zero_points;
  if (window.dilations != Ints{1, 1} || !is_narrow(window.pads_before[1]) || !is_narrow(window.pads_after[1]) ||
      !std::all_of(zero_points.begin(), zero_points.end(), is_centered)) {
    return nullptr;
  }
  return std::make_unique<QuadDepthwise>(lowering, node);
}

}  // namespace triga::cpu
