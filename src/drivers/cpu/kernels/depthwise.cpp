#include "drivers/cpu/kernels/vector.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

/// Neighbouring outputs computed together: enough independent sums to fill two multiply pipes.
constexpr int kOutputs = 8;

/// Stores the first `count` of `sums`, for the outputs from `x`.
template <int kCount>
TRIGA_INLINE void Finish(const DepthwiseRow& row, Floats (&sums)[kCount], int64_t count, int64_t x, int64_t channel,
                         int64_t lanes) {
  const Clamper clamp(row.bounds);
  const Floats scale = row.scales ? Read(row.scales + channel, lanes) : Splat(1);
  const Floats bias = Read(row.bias + channel, lanes);
  const auto for_outputs = [&](const auto& write) TRIGA_INLINE_LAMBDA {
    TRIGA_UNROLL for (int output = 0; output < kCount; ++output) {
      if (output < count) write(clamp(FusedMulAdd(sums[output], scale, bias)), (x + output) * row.channels + channel);
    }
  };
  if (row.encoding.dtype == DType::kFloat32) {
    for_outputs([&](Floats value, int64_t index)
                    TRIGA_INLINE_LAMBDA { Write(value, static_cast<float*>(row.out) + index, lanes); });
  } else {
    const Int32s zero_point = hn::Set(kInts, row.encoding.zero_point);
    for_outputs([&](Floats value, int64_t index) TRIGA_INLINE_LAMBDA {
      WriteRounded(value, zero_point, static_cast<uint8_t*>(row.out) + index, lanes);
    });
  }
}

/// Outputs from `x`, for one vector of channels. Each input is loaded once and added to every output that it reaches.
/// An `kInterior` block lies wholly within the row.
template <int kWidth, int kStride, bool kInterior>
TRIGA_INLINE void SlideBlock(const DepthwiseRow& row, int64_t x, int64_t channel, int64_t lanes) {
  const int64_t channels = row.channels;
  const int64_t left = x * kStride - row.pad;
  Floats sums[kOutputs];
  TRIGA_UNROLL for (Floats& sum : sums) sum = hn::Zero(kFloats);

  const float* weights = row.weights + channel;
  for (int64_t y = 0; y < row.kernel_rows; ++y) {
    Floats taps[kWidth];
    TRIGA_UNROLL for (int tap = 0; tap < kWidth; ++tap, weights += channels) taps[tap] = Read(weights, lanes);
    const float* inputs = row.inputs[y] + channel;
    int64_t offset = left * channels;
    TRIGA_UNROLL for (int column = 0; column < (kOutputs - 1) * kStride + kWidth; ++column, offset += channels) {
      if (!kInterior && static_cast<uint64_t>(left + column) >= static_cast<uint64_t>(row.input_width)) continue;
      const Floats input = Read(inputs + offset, lanes);
      TRIGA_UNROLL for (int tap = column % kStride; tap < kWidth; tap += kStride) {
        const int output = (column - tap) / kStride;
        if (tap <= column && output < kOutputs) sums[output] = hn::MulAdd(input, taps[tap], sums[output]);
      }
    }
  }
  Finish(row, sums, kInterior ? kOutputs : row.output_width - x, x, channel, lanes);
}

template <int kWidth, int kStride>
void Slide(const DepthwiseRow row) {
  for (int64_t x = 0; x < row.output_width; x += kOutputs) {
    const int64_t left = x * kStride - row.pad;
    int64_t channel = 0;
    if (left >= 0 && left + (kOutputs - 1) * kStride + kWidth <= row.input_width && x + kOutputs <= row.output_width) {
      for (; channel + kLanes <= row.channels; channel += kLanes) {
        SlideBlock<kWidth, kStride, true>(row, x, channel, kLanes);
      }
    }
    ForVectors(row.channels - channel, [&](int64_t start, int64_t lanes) TRIGA_INLINE_LAMBDA {
      SlideBlock<kWidth, kStride, false>(row, x, channel + start, lanes);
    });
  }
}

/// Any width, stride and dilation, an output at a time.
void Gather(const DepthwiseRow row) {
  for (int64_t x = 0; x < row.output_width; ++x) {
    ForVectors(row.channels, [&](int64_t channel, int64_t lanes) TRIGA_INLINE_LAMBDA {
      Floats sum[1] = {hn::Zero(kFloats)};
      for (int64_t tap = 0; tap < row.kernel_width; ++tap) {
        const int64_t column = x * row.stride + tap * row.dilation - row.pad;
        if (column < 0 || column >= row.input_width) continue;
        Floats part = hn::Zero(kFloats);
        for (int64_t y = 0; y < row.kernel_rows; ++y) {
          part = hn::MulAdd(Read(row.inputs[y] + column * row.channels + channel, lanes),
                            Read(row.weights + (y * row.kernel_width + tap) * row.channels + channel, lanes), part);
        }
        sum[0] += part;
      }
      Finish(row, sum, 1, x, channel, lanes);
    });
  }
}

void Depthwise(const DepthwiseRow& row) {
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

}  // namespace

void AddDepthwise(Kernels& kernels) { kernels.depthwise = Depthwise; }

}  // namespace triga::cpu::TRIGA_ISA
