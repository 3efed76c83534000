#include "drivers/cpu/kernels/winograd_tile.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

struct TwoOutputs : TwoOutputTransforms {
  static TRIGA_INLINE void Weights(const Floats (&g)[3], Floats (&u)[4]) {
    const Floats ends = g[0] + g[2];
    u[0] = g[0];
    u[1] = (ends + g[1]) * Splat(0.5f);
    u[2] = (ends - g[1]) * Splat(0.5f);
    u[3] = g[2];
  }
};

/// F(4, 3), at 0, +-kNear, +-kFar and infinity. These points have half the rounding error of the usual 1 and 2.
struct FourOutputs {
  static constexpr int kOutputs = 4;
  static constexpr int kPoints = 6;
  static constexpr float kNear = 0.707106781f;
  static constexpr float kFar = 1.414213562f;

  /// The kernel as a polynomial, at each point, over the product of that point's distances to the others.
  static TRIGA_INLINE void Weights(const Floats (&g)[3], Floats (&u)[6]) {
    const Floats near = hn::MulAdd(g[2], Splat(0.5f), g[0]);
    const Floats far = hn::MulAdd(g[2], Splat(2), g[0]);
    u[0] = g[0];
    u[1] = hn::MulAdd(g[1], Splat(kNear), near) * Splat(-2.f / 3);
    u[2] = hn::NegMulAdd(g[1], Splat(kNear), near) * Splat(-2.f / 3);
    u[3] = hn::MulAdd(g[1], Splat(kFar), far) * Splat(1.f / 6);
    u[4] = hn::NegMulAdd(g[1], Splat(kFar), far) * Splat(1.f / 6);
    u[5] = g[2];
  }

  /// The coefficients of x (x^2 - 1/2) (x^2 - 2), each time without the factor of that point.
  static TRIGA_INLINE void Input(const Floats (&d)[6], Floats (&v)[6]) {
    const Floats near_even = hn::NegMulAdd(d[2], Splat(2), d[4]);
    const Floats near_odd = hn::NegMulAdd(d[1], Splat(2), d[3]);
    const Floats far_even = hn::NegMulAdd(d[2], Splat(0.5f), d[4]);
    const Floats far_odd = hn::NegMulAdd(d[1], Splat(0.5f), d[3]);
    v[0] = hn::NegMulAdd(d[2], Splat(2.5f), d[0] + d[4]);
    v[1] = hn::MulAdd(near_odd, Splat(kNear), near_even);
    v[2] = hn::NegMulAdd(near_odd, Splat(kNear), near_even);
    v[3] = hn::MulAdd(far_odd, Splat(kFar), far_even);
    v[4] = hn::NegMulAdd(far_odd, Splat(kFar), far_even);
    v[5] = hn::NegMulAdd(d[3], Splat(2.5f), d[1] + d[5]);
  }

  /// Output k sums the k-th powers of the points.
  static TRIGA_INLINE void Output(const Floats (&m)[6], Floats (&y)[4]) {
    const Floats near_even = m[1] + m[2];
    const Floats near_odd = m[1] - m[2];
    const Floats far_even = m[3] + m[4];
    const Floats far_odd = m[3] - m[4];
    y[0] = m[0] + near_even + far_even;
    y[1] = hn::MulAdd(near_odd, Splat(kNear), far_odd * Splat(kFar));
    y[2] = hn::MulAdd(near_even, Splat(0.5f), far_even + far_even);
    y[3] = hn::MulAdd(near_odd, Splat(kNear / 2), hn::MulAdd(far_odd, Splat(2 * kFar), m[5]));
  }
};

template <class Variant>
void TransformWeights(Rows<const float> taps, Rows<float> points, int64_t count) {
  constexpr int kPoints = Variant::kPoints;
  for (int64_t index = 0; index < count; index += kLanes) {
    TransformTile<Floats, 3, kPoints, Variant::Weights>(
        [&](int y, int x) TRIGA_INLINE_LAMBDA { return Read(taps.data + (y * 3 + x) * taps.step + index); },
        [&](Floats value, int y, int x)
            TRIGA_INLINE_LAMBDA { Write(value, points.data + (y * kPoints + x) * points.step + index); });
  }
}

// Both transforms of tiles fetch what the next tile in the row needs, since hardware does not follow their order.

template <class Variant>
void TransformInput(const Pixels<const float>& pixels, int64_t top, int64_t left, int64_t channels,
                    Rows<float> points) {
  constexpr int kPoints = Variant::kPoints;
  const Pixels<const float> image = pixels;
  const int64_t corner = top * image.row_step + left * image.column_step;
  WithTileBorder<kPoints>(image.extent, top, left, [&](const auto& inside) TRIGA_INLINE_LAMBDA {
    ForVectors(channels, [&](int64_t channel, int64_t lanes) TRIGA_INLINE_LAMBDA {
      TransformTile<Floats, kPoints, kPoints, Variant::Input>(
          [&](int y, int x) TRIGA_INLINE_LAMBDA {
            if (!inside(y, x)) return hn::Zero(kFloats);
            const float* from = image.data + (corner + y * image.row_step + x * image.column_step + channel);
            __builtin_prefetch(from + kPoints * image.column_step);
            return Read(from, lanes);
          },
          [&](Floats value, int y, int x)
              TRIGA_INLINE_LAMBDA { Write(value, points.data + (y * kPoints + x) * points.step + channel); });
    });
  });
}

template <class Variant>
void TransformOutput(Rows<const float> points, int64_t channels, const float* bias, const Pixels<const float>& added,
                     Bounds bounds, const Pixels<float>& pixels) {
  constexpr int kPoints = Variant::kPoints;
  const Pixels<float> tile = pixels;
  const Pixels<const float> addend = added;
  const Clamper clamp(bounds);
  ForVectors(channels, [&](int64_t channel, int64_t lanes) TRIGA_INLINE_LAMBDA {
    const Floats offset = Read(bias + channel);
    TransformTile<Floats, kPoints, Variant::kOutputs, Variant::Output>(
        [&](int y, int x) TRIGA_INLINE_LAMBDA { return Read(points.data + (y * kPoints + x) * points.step + channel); },
        [&](Floats value, int y, int x) TRIGA_INLINE_LAMBDA {
          if (y >= tile.extent.rows || x >= tile.extent.columns) return;
          if (addend.data) value += Read(addend.data + y * addend.row_step + x * addend.column_step + channel, lanes);
          float* to = tile.data + y * tile.row_step + x * tile.column_step + channel;
          __builtin_prefetch(to + Variant::kOutputs * tile.column_step);
          Write(clamp(value + offset), to, lanes);
        });
  });
}

template <class Variant>
constexpr WinogradKernel kKernel = {Variant::kOutputs, TransformWeights<Variant>, TransformInput<Variant>,
                                    TransformOutput<Variant>};

}  // namespace

void AddWinograd(Kernels& kernels) {
  kernels.winograd[0] = kKernel<TwoOutputs>;
  kernels.winograd[1] = kKernel<FourOutputs>;
}

}  // namespace triga::cpu::TRIGA_ISA
