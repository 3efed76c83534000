#include "drivers/cpu/kernels/vector.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

template <Fold kFold>
inline constexpr float kIdentityOf = kFold == Fold::kSum ? 0 : (kFold == Fold::kMax ? -kInfinity : kInfinity);

template <Fold kFold>
TRIGA_INLINE Floats Join(Floats a, Floats b) {
  return kFold == Fold::kSum ? a + b : (kFold == Fold::kMax ? Larger(a, b) : Smaller(a, b));
}

template <class Body>
TRIGA_INLINE void WithElementType(DType dtype, const Body& body) {
  if (dtype == DType::kInt8) return body(int8_t{});
  if (dtype == DType::kUint8) return body(uint8_t{});
  body(float{});
}

/// Calls body(pixel) for each pixel of a window.
template <class T, class Body>
TRIGA_INLINE void ForPixels(const Pixels<const void>& window, const Body& body) {
  for (int64_t y = 0; y < window.extent.rows; ++y) {
    const T* row = static_cast<const T*>(window.data) + y * window.row_step;
    for (int64_t x = 0; x < window.extent.columns; ++x) body(row + x * window.column_step);
  }
}

/// kVectors of channels together, so that the folds do not wait for each other.
template <class T, Fold kFold, int kVectors>
TRIGA_INLINE void PoolChannels(const PoolCall& call, int64_t channel, int64_t lanes) {
  const Floats zero_point = Splat(static_cast<float>(call.from.zero_point));
  Floats folded[kVectors];
  TRIGA_UNROLL for (Floats& value : folded) value = Splat(kIdentityOf<kFold>);
  ForPixels<T>(call.window, [&](const T* pixel) TRIGA_INLINE_LAMBDA {
    TRIGA_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
      const Floats value = Read(pixel + channel + vector * kLanes, lanes);
      folded[vector] = Join<kFold>(folded[vector], hwy::IsSame<T, float>() ? value : value - zero_point);
    }
  });
  const Floats factor = Splat(call.factor * call.from.scale / call.to.scale);
  const Encoder<T> encode(call.to);
  TRIGA_UNROLL for (int vector = 0; vector < kVectors; ++vector) {
    encode(folded[vector] * factor, static_cast<T*>(call.out) + channel + vector * kLanes, lanes);
  }
}

/// The largest of bytes that keep their encoding needs no conversion.
template <class T>
void PoolLargestBytes(const PoolCall call) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr int64_t kCount = hn::MaxLanes(kTag);
  for (int64_t channel = 0; channel < call.channels; channel += kCount) {
    const int64_t lanes = HWY_MIN(kCount, call.channels - channel);
    auto largest = hn::Set(kTag, hwy::LimitsMin<T>());
    ForPixels<T>(call.window, [&](const T* pixel) TRIGA_INLINE_LAMBDA {
      largest = hn::Max(largest, LoadLanes(kTag, pixel + channel, lanes));
    });
    StoreLanes(largest, kTag, static_cast<T*>(call.out) + channel, lanes);
  }
}

template <class T, Fold kFold>
void PoolAs(const PoolCall call) {
  if constexpr (sizeof(T) == 1 && kFold == Fold::kMax) {
    if (call.from.scale == call.to.scale && call.from.zero_point == call.to.zero_point)
      return PoolLargestBytes<T>(call);
  }
  int64_t channel = 0;
  for (; channel + 4 * kLanes <= call.channels; channel += 4 * kLanes) PoolChannels<T, kFold, 4>(call, channel, kLanes);
  ForVectors(call.channels - channel, [&](int64_t start, int64_t lanes) TRIGA_INLINE_LAMBDA {
    PoolChannels<T, kFold, 1>(call, channel + start, lanes);
  });
}

void Pool(const PoolCall& call) {
  WithElementType(call.from.dtype, [&]<class T>(T) {
    if (call.fold == Fold::kSum) return PoolAs<T, Fold::kSum>(call);
    if (call.fold == Fold::kMax) return PoolAs<T, Fold::kMax>(call);
    PoolAs<T, Fold::kMin>(call);
  });
}

template <class From, class To>
void BlendAs(const BlendCall call) {
  const Floats zero_point = Splat(static_cast<float>(call.from.zero_point));
  const Floats factor = Splat(call.from.scale / call.to.scale);
  const Encoder<To> encode(call.to);
  for (int64_t pixel = 0; pixel < call.pixels; ++pixel) {
    const int64_t* offsets = call.offsets + pixel * call.taps;
    const float* weights = call.weights + pixel * call.taps;
    ForVectors(call.channels, [&](int64_t channel, int64_t lanes) TRIGA_INLINE_LAMBDA {
      Floats sum = hn::Zero(kFloats);
      for (int64_t tap = 0; tap < call.taps; ++tap) {
        const Floats value = Read(static_cast<const From*>(call.input) + offsets[tap] + channel, lanes);
        sum = FusedMulAdd(value - zero_point, Splat(weights[tap]), sum);
      }
      encode(sum * factor, static_cast<To*>(call.out) + pixel * call.channels + channel, lanes);
    });
  }
}

void Blend(const BlendCall& call) {
  WithElementType(call.from.dtype, [&]<class From>(From) {
    WithElementType(call.to.dtype, [&]<class To>(To) { BlendAs<From, To>(call); });
  });
}

template <Fold kFold>
float FoldAs(const float* in, int64_t count) {
  const Floats identity = Splat(kIdentityOf<kFold>);
  Floats folded = identity;
  ForVectors(count, [&](int64_t index, int64_t lanes) TRIGA_INLINE_LAMBDA {
    folded = Join<kFold>(folded, hn::IfThenElse(hn::FirstN(kFloats, lanes), Read(in + index, lanes), identity));
  });
  if (kFold == Fold::kSum) return hn::GetLane(hn::SumOfLanes(kFloats, folded));
  if (!hn::AllTrue(kFloats, hn::Eq(folded, folded))) return __builtin_nanf("");
  return hn::GetLane(kFold == Fold::kMax ? hn::MaxOfLanes(kFloats, folded) : hn::MinOfLanes(kFloats, folded));
}

float FoldRow(Fold fold, const float* in, int64_t count) {
  if (fold == Fold::kSum) return FoldAs<Fold::kSum>(in, count);
  return fold == Fold::kMax ? FoldAs<Fold::kMax>(in, count) : FoldAs<Fold::kMin>(in, count);
}

}  // namespace

void AddPooling(Kernels& kernels) {
  kernels.pool = Pool;
  kernels.blend = Blend;
  kernels.fold = FoldRow;
}

}  // namespace triga::cpu::TRIGA_ISA
