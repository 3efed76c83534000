#include "drivers/cpu/kernels/integer_winograd.h"

#include "drivers/cpu/kernels/integer_dot.h"
#include "drivers/cpu/kernels/tile.h"
#include "drivers/cpu/kernels/winograd_tile.h"

// Winograd's transforms without their fractions. Along each axis, a variant's weights are 2 * kOddFactor times too
// large. All arithmetic wraps, and modulo 2^32 an odd factor has an inverse, so only two bits of the sums are lost.
namespace triga::cpu::TRIGA_ISA {

#if HWY_TARGET == HWY_AVX2

namespace {

using Words = hn::Vec<hn::ScalableTag<int16_t>>;
constexpr int64_t kWordLanes = 2 * kLanes;

TRIGA_INLINE Words Times(int16_t factor, Words words) { return hn::Mul(hn::Set(Dot::kWords, factor), words); }

template <class T>
TRIGA_INLINE Words Widened(const T* bytes, int64_t count = kWordLanes) {
  return hn::PromoteTo(Dot::kWords, LoadLanes(hn::Rebind<T, hn::ScalableTag<int16_t>>(), bytes, count));
}

struct TwoExactOutputs : TwoOutputTransforms {
  static constexpr uint32_t kOddFactor = 1;

  static TRIGA_INLINE void Weights(const Words (&g)[3], Words (&u)[4]) {
    u[0] = g[0] + g[0];
    u[1] = g[0] + g[2] + g[1];
    u[2] = g[0] + g[2] - g[1];
    u[3] = g[2] + g[2];
  }
};

/// F(4, 3), at 0, 1, -1, 2, -1/2 and infinity. The usual -2 in place of -1/2 would lose six bits. A transformed input
/// is within 100 * 255 and a transformed weight within 225 * 128, so both fit in 16 bits.
struct FourExactOutputs {
  static constexpr int kOutputs = 4;
  static constexpr int kPoints = 6;
  static constexpr uint32_t kOddFactor = 15;

  static TRIGA_INLINE void Weights(const Words (&g)[3], Words (&u)[6]) {
    u[0] = Times(15, g[0]);
    u[1] = Times(-5, g[0] + g[1] + g[2]);
    u[2] = Times(5, g[0] - g[1] + g[2]);
    u[3] = g[0] + Times(2, g[1]) + Times(4, g[2]);
    u[4] = Times(2, g[1]) - Times(4, g[0]) - g[2];
    u[5] = Times(15, g[2]);
  }

  /// The coefficients of x (x^2 - 1) (x - 2) (2 x + 1), each time without the factor of that point.
  static TRIGA_INLINE void Input(const Words (&d)[6], Words (&v)[6]) {
    const Words gaps[] = {d[2] - d[0], d[3] - d[1], d[4] - d[2], d[5] - d[3]};
    const Words twice[] = {gaps[1] + gaps[1], gaps[2] + gaps[2]};
    const Words odd = twice[0] - Times(3, d[2]);
    const Words even = twice[1] - Times(3, d[3]);
    v[0] = twice[1] - gaps[0] - gaps[0] - Times(3, gaps[1]);
    v[1] = even + odd;
    v[2] = even - odd;
    v[3] = twice[1] + gaps[1];
    v[4] = gaps[2] - twice[0];
    v[5] = gaps[3] + gaps[3] - twice[0] - Times(3, gaps[2]);
  }

  /// Output k sums the k-th powers of the points, those of -1/2 times eight.
  static TRIGA_INLINE void Output(const Int32s (&m)[6], Int32s (&y)[4]) {
    const Int32s even = m[1] + m[2];
    const Int32s odd = m[1] - m[2];
    y[0] = even + m[0] + m[3] + hn::ShiftLeft<3>(m[4]);
    y[1] = odd + hn::ShiftLeft<1>(m[3]) - hn::ShiftLeft<2>(m[4]);
    y[2] = even + hn::ShiftLeft<2>(m[3]) + hn::ShiftLeft<1>(m[4]);
    y[3] = odd + hn::ShiftLeft<3>(m[3]) - m[4] + m[5];
  }
};

/// Modulo 2^32, by Newton's iteration, which doubles the correct bits each time.
constexpr int32_t InverseOf(uint32_t odd) {
  uint32_t inverse = odd;
  while (inverse * odd != 1) inverse *= 2 - inverse * odd;
  return static_cast<int32_t>(inverse);
}

template <class Variant>
void TransformByteWeights(Rows<const int8_t> taps, Rows<int16_t> points, int64_t count) {
  constexpr int kPoints = Variant::kPoints;
  for (int64_t index = 0; index < count; index += kWordLanes) {
    TransformTile<Words, 3, kPoints, Variant::Weights>(
        [&](int y, int x) TRIGA_INLINE_LAMBDA { return Widened(taps.data + (y * 3 + x) * taps.step + index); },
        [&](Words value, int y, int x) TRIGA_INLINE_LAMBDA {
          hn::StoreU(value, Dot::kWords, points.data + (y * kPoints + x) * points.step + index);
        });
  }
}

template <class Variant, class T>
void TransformInputOf(const Pixels<const void> image, int16_t zero_point, int64_t top, int64_t left, int64_t channels,
                      Rows<int16_t> points) {
  constexpr int kPoints = Variant::kPoints;
  const int64_t corner = top * image.row_step + left * image.column_step;
  WithTileBorder<kPoints>(image.extent, top, left, [&](const auto& inside) TRIGA_INLINE_LAMBDA {
    ForVectors<kWordLanes>(channels, [&](int64_t channel, int64_t lanes) TRIGA_INLINE_LAMBDA {
      TransformTile<Words, kPoints, kPoints, Variant::Input>(
          [&](int y, int x) TRIGA_INLINE_LAMBDA {
            if (!inside(y, x)) return hn::Zero(Dot::kWords);
            const int64_t index = corner + y * image.row_step + x * image.column_step + channel;
            return Widened(static_cast<const T*>(image.data) + index, lanes) - hn::Set(Dot::kWords, zero_point);
          },
          [&](Words value, int y, int x) TRIGA_INLINE_LAMBDA {
            hn::StoreU(value, Dot::kWords, points.data + (y * kPoints + x) * points.step + channel);
          });
    });
  });
}

template <class Variant>
void TransformByteInput(const Pixels<const void>& image, const Encoding& encoding, int64_t top, int64_t left,
                        int64_t channels, Rows<int16_t> points) {
  const auto transform =
      encoding.dtype == DType::kInt8 ? TransformInputOf<Variant, int8_t> : TransformInputOf<Variant, uint8_t>;
  transform(image, static_cast<int16_t>(encoding.zero_point), top, left, channels, points);
}

template <class Variant>
void TransformExactOutput(Rows<int32_t> points, int64_t channels, const float* scales, const float* offsets,
                          Bounds bounds) {
  constexpr int kPoints = Variant::kPoints;
  constexpr int32_t kInverse = InverseOf(Variant::kOddFactor * Variant::kOddFactor);
  const Clamper clamp(bounds);
  for (int64_t channel = 0; channel < channels; channel += kLanes) {
    const Floats scale = Read(scales + channel);
    const Floats offset = Read(offsets + channel);
    const auto at = [&](int point) TRIGA_INLINE_LAMBDA { return points.data + point * points.step + channel; };
    TransformTile<Int32s, kPoints, Variant::kOutputs, Variant::Output>(
        [&](int y, int x) TRIGA_INLINE_LAMBDA { return hn::LoadU(kInts, at(y * kPoints + x)); },
        [&](Int32s sum, int y, int x) TRIGA_INLINE_LAMBDA {
          const Int32s exact = hn::ShiftRight<2>(kInverse == 1 ? sum : sum * hn::Set(kInts, kInverse));
          const Floats value = clamp(FusedMulAdd(hn::ConvertTo(kFloats, exact), scale, offset));
          hn::StoreU(hn::BitCast(kInts, value), kInts, at(y * Variant::kOutputs + x));
        });
  }
}

struct PointArithmetic {
  struct Instruction : Dot {
    static TRIGA_INLINE Int32s Weights(const int16_t* weights) {
      return hn::BitCast(kInts, hn::LoadU(kWords, weights));
    }
  };
  using Weight = int16_t;
  using Sums = Int32s;
  using Epilogue = Rows<int32_t>;

  static constexpr int kVectors = 2;
  static constexpr int MostRows(int) { return 6; }

  template <int kRows, int kWide>
  static TRIGA_INLINE void Start(Int32s (&sums)[kRows][kWide], const Rows<int32_t>&, TilePlace place) {
    ForTile(sums, place, [](Int32s& sum, auto...) TRIGA_INLINE_LAMBDA { sum = hn::Zero(kInts); });
  }

  template <int kRows, int kWide>
  static TRIGA_INLINE void Finish(Int32s (&sums)[kRows][kWide], const Rows<int32_t>& out, TilePlace place) {
    ForTileIn(sums, out, {place.row, kLanes},
              [](Int32s sum, int32_t* to, int64_t) TRIGA_INLINE_LAMBDA { hn::StoreU(sum, kInts, to); });
  }
};

template <class Variant>
constexpr IntegerWinogradKernel kExactKernel = {Variant::kOutputs, TransformByteWeights<Variant>,
                                                TransformByteInput<Variant>, MultiplyPanel<PointArithmetic>,
                                                TransformExactOutput<Variant>};

}  // namespace

void AddIntegerWinograd(Kernels& kernels) {
  static constexpr IntegerWinogradKernel kVariants[] = {kExactKernel<TwoExactOutputs>, kExactKernel<FourExactOutputs>};
  kernels.integer.winograd = kVariants;
}

#else

void AddIntegerWinograd(Kernels&) {}

#endif

}  // namespace triga::cpu::TRIGA_ISA
