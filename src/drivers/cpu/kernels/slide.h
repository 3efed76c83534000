#pragma once

#include "drivers/cpu/kernels/byte_writer.h"

// The one depthwise algorithm: a block of outputs slides along a row, a vector of channels at a time.
//
// `Arithmetic` supplies what differs between floats and words of four bytes:
//   Element, Vector         the types of an input or weight, and of a vector of them or of sums;
//   Load, MulAdd            reading them, and adding a product to a sum;
//   Start, Scaled           the sums before the first product, and what they stand for after the last.
namespace triga::cpu::TRIGA_ISA {

template <class Arithmetic>
class Slider {
 public:
  static void Run(const DepthwiseRow& row) {
    const auto is = [&](int width, int stride) {
      return row.kernel_width == width && row.stride == stride && row.dilation == 1;
    };
    if constexpr (kLanes > 1) {
      if (is(3, 1)) return Slide<3, 1>(row);
      if (is(3, 2)) return Slide<3, 2>(row);
      if (is(5, 1)) return Slide<5, 1>(row);
      if (is(5, 2)) return Slide<5, 2>(row);
      if (is(7, 1)) return Slide<7, 1>(row);
    }
    Gather(row);
  }

 private:
  using Element = typename Arithmetic::Element;
  using Vector = typename Arithmetic::Vector;

  /// Neighbouring outputs computed together: enough independent sums to fill two multiply pipes.
  static constexpr int kOutputs = 8;

  /// Some channels of the outputs from `x`.
  struct Block {
    int64_t x;
    int64_t channel;
    int64_t lanes;
    uint32_t present = 0;  ///< A bit for each column under its windows that is not padding.
  };

  /// Stores the first `count` of `sums`.
  template <int kCount>
  static TRIGA_INLINE void Finish(const DepthwiseRow& row, const ByteWriter& write_bytes, Vector (&sums)[kCount],
                                  int64_t count, Block block) {
    const auto scaled = Arithmetic::Scaled(row, block.channel, block.lanes);
    const int64_t first = block.x * row.output_step + block.channel;
    if (row.encoding.dtype == DType::kFloat32) {
      const Clamper clamp(row.bounds);
      float* to = static_cast<float*>(row.out) + first;
      TRIGA_UNROLL for (int output = 0; output < kCount; ++output, to = Opaque(to + row.output_step)) {
        if (output < count) Write(clamp(scaled(sums[output])), to, block.lanes);
      }
      return;
    }
    constexpr int kTogether = HWY_MIN(kCount, 4);
    constexpr hn::Rebind<uint8_t, decltype(kInts)> kPixel;
    alignas(64) uint8_t bytes[kCount * kLanes];
    TRIGA_UNROLL for (int output = 0; output < kCount; output += kTogether) {
      Floats values[kTogether];
      TRIGA_UNROLL for (int index = 0; index < kTogether; ++index) values[index] = scaled(sums[output + index]);
      write_bytes(values, bytes + output * kLanes);
    }
    uint8_t* to = static_cast<uint8_t*>(row.out) + first;
    TRIGA_UNROLL for (int output = 0; output < kCount; ++output, to = Opaque(to + row.output_step)) {
      if (output < count) StoreLanes(hn::LoadU(kPixel, bytes + output * kLanes), kPixel, to, block.lanes);
    }
  }

  /// Each input is loaded once and added to every output that it reaches. An `kInterior` block lies wholly within the
  /// row.
  template <int kWidth, int kStride, bool kInterior>
  static TRIGA_INLINE void SlideBlock(const DepthwiseRow& row, const ByteWriter& write_bytes, Block block) {
    const int64_t left = block.x * kStride - row.pad;
    Vector sums[kOutputs];
    TRIGA_UNROLL for (Vector& sum : sums) sum = Arithmetic::Start(row, block.channel, block.lanes);

    const Element* weights = static_cast<const Element*>(row.weights) + block.channel;
    for (int64_t y = 0; y < row.kernel_rows; ++y) {
      Vector taps[kWidth];
      TRIGA_UNROLL for (int tap = 0; tap < kWidth; ++tap, weights = Opaque(weights + row.channels)) {
        taps[tap] = Arithmetic::Load(weights, block.lanes);
      }
      const Element* inputs = static_cast<const Element*>(row.inputs[y]) + block.channel;
      inputs += left * row.input_step;
      const uint32_t present = kInterior ? ~0u : Opaque(block.present);
      TRIGA_UNROLL for (int column = 0; column < (kOutputs - 1) * kStride + kWidth;
                        ++column, inputs = Opaque(inputs + row.input_step)) {
        if (!(present >> column & 1)) continue;
        const Vector input = InRegister(Arithmetic::Load(inputs, block.lanes));
        TRIGA_UNROLL for (int tap = column % kStride; tap < kWidth; tap += kStride) {
          const int output = (column - tap) / kStride;
          if (tap <= column && output < kOutputs) sums[output] = Arithmetic::MulAdd(input, taps[tap], sums[output]);
        }
      }
    }
    Finish(row, write_bytes, sums, kInterior ? kOutputs : row.output_width - block.x, block);
  }

  static TRIGA_INLINE ByteWriter WriterOf(const DepthwiseRow& row) {
    return {row.encoding, row.encoding.dtype == DType::kFloat32 ? Bounds{0, 0} : row.bounds};
  }

  template <int kWidth, int kStride>
  static void Slide(const DepthwiseRow row) {
    const ByteWriter write_bytes = WriterOf(row);
    for (int64_t x = 0; x < row.output_width; x += kOutputs) {
      const int64_t left = x * kStride - row.pad;
      int64_t channel = 0;
      if (left >= 0 && left + (kOutputs - 1) * kStride + kWidth <= row.input_width &&
          x + kOutputs <= row.output_width) {
        for (; channel + kLanes <= row.channels; channel += kLanes) {
          SlideBlock<kWidth, kStride, true>(row, write_bytes, {x, channel, kLanes});
        }
      }
      const auto before = [&](int64_t column) { return (1u << HWY_MIN(HWY_MAX(column - left, 0), 31)) - 1; };
      const uint32_t present = before(row.input_width) & ~before(0);
      ForVectors(row.channels - channel, [&](int64_t start, int64_t lanes) TRIGA_INLINE_LAMBDA {
        SlideBlock<kWidth, kStride, false>(row, write_bytes, {x, channel + start, lanes, present});
      });
    }
  }

  /// Any width, stride and dilation, an output at a time.
  static void Gather(const DepthwiseRow row) {
    const ByteWriter write_bytes = WriterOf(row);
    for (int64_t x = 0; x < row.output_width; ++x) {
      ForVectors(row.channels, [&](int64_t channel, int64_t lanes) TRIGA_INLINE_LAMBDA {
        Vector sum[1] = {Arithmetic::Start(row, channel, lanes)};
        for (int64_t tap = 0; tap < row.kernel_width; ++tap) {
          const int64_t column = x * row.stride + tap * row.dilation - row.pad;
          if (column < 0 || column >= row.input_width) continue;
          Vector part = hn::Zero(hn::DFromV<Vector>());
          for (int64_t y = 0; y < row.kernel_rows; ++y) {
            const Element* input = static_cast<const Element*>(row.inputs[y]) + column * row.input_step;
            const Element* weight =
                static_cast<const Element*>(row.weights) + (y * row.kernel_width + tap) * row.channels;
            part = Arithmetic::MulAdd(Arithmetic::Load(input + channel, lanes),
                                      Arithmetic::Load(weight + channel, lanes), part);
          }
          sum[0] += part;
        }
        Finish(row, write_bytes, sum, 1, {x, channel, lanes});
      });
    }
  }
};

}  // namespace triga::cpu::TRIGA_ISA
