#pragma once

#include <hwy/highway.h>

#include <cstring>

#include "drivers/cpu/kernels/kernels.h"

// The vector types of the instruction set being compiled, and the few operations that Highway 1.0 lacks.
// Every operation that touches memory takes a count of lanes, so an algorithm's tail is the same code as its body.

/// Loops over a tile must unroll fully, or the tile's vectors stay in memory.
#define TRIGA_UNROLL _Pragma("GCC unroll 32")
#define TRIGA_INLINE __attribute__((always_inline)) inline
#define TRIGA_INLINE_LAMBDA __attribute__((always_inline))

namespace triga::cpu::TRIGA_ISA {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> kFloats;
inline constexpr hn::ScalableTag<int32_t> kInts;
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Int32s = hn::Vec<hn::ScalableTag<int32_t>>;

inline constexpr int64_t kLanes = hn::MaxLanes(kFloats);
/// The columns that a vector of sums holds.
template <class Sums>
inline constexpr int64_t kLanesOf = kLanes;
inline constexpr int kRegisters = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 32 : 16;
inline constexpr float kInfinity = __builtin_inff();

// Each file of kernels puts its own in the table.
void AddProduct(Kernels& kernels);
void AddIntegerProduct(Kernels& kernels);
void AddHalfProduct(Kernels& kernels);
void AddBlockProduct(Kernels& kernels);
void AddAttention(Kernels& kernels);
void AddDepthwise(Kernels& kernels);
void AddQuadDepthwise(Kernels& kernels);
void AddWinograd(Kernels& kernels);
void AddIntegerWinograd(Kernels& kernels);
void AddElementwise(Kernels& kernels);
void AddConversions(Kernels& kernels);
void AddPooling(Kernels& kernels);
void AddNormalization(Kernels& kernels);
void AddCells(Kernels& kernels);

/// Hides where a pointer or integer came from. Otherwise the compiler works out every address of a tile in advance,
/// which takes more registers than x86-64 has. Arm has enough, and there that saves an addition for each load.
template <class T>
TRIGA_INLINE T Opaque(T value) {
#if HWY_ARCH_X86
  asm("" : "+r"(value));
#endif
  return value;
}

/// Keeps GCC from loading a vector again for each multiplication that uses it.
template <class Vector>
TRIGA_INLINE Vector InRegister(Vector vector) {
#if HWY_TARGET == HWY_AVX2
  asm("" : "+x"(vector.raw));
#endif
  return vector;
}

TRIGA_INLINE Floats Splat(float value) { return hn::Set(kFloats, value); }

/// The first `lanes` of `values`, and `otherwise` in the rest.
TRIGA_INLINE Floats FirstLanes(Floats values, int64_t lanes, float otherwise) {
  return lanes == kLanes ? values : hn::IfThenElse(hn::FirstN(kFloats, lanes), values, Splat(otherwise));
}

/// Calls body(start, lanes) for each vector of `count` elements. For whole vectors, `lanes` folds to a constant.
template <int64_t kWidth = kLanes, class Body>
TRIGA_INLINE void ForVectors(int64_t count, const Body& body) {
  int64_t start = 0;
  for (; start + kWidth <= count; start += kWidth) body(start, kWidth);
  if (start < count) body(start, count - start);
}

/// Lanes past `count` are zero, and their memory is not read.
template <class Tag, class T>
TRIGA_INLINE hn::Vec<Tag> LoadLanes(Tag tag, const T* from, int64_t count) {
  if (kLanes == 1 || count == int64_t{hn::MaxLanes(tag)}) return hn::LoadU(tag, from);
  if constexpr (HWY_TARGET == HWY_AVX3 || (HWY_TARGET == HWY_AVX2 && sizeof(T) == 4)) {
    return hn::MaskedLoad(hn::FirstN(tag, count), tag, from);
  } else {
    T lanes[hn::MaxLanes(Tag())] = {};
    std::memcpy(lanes, from, count * sizeof(T));
    return hn::LoadU(tag, lanes);
  }
}

template <class Tag, class T>
TRIGA_INLINE void StoreLanes(hn::Vec<Tag> vector, Tag tag, T* to, int64_t count) {
  if (kLanes == 1 || count == int64_t{hn::MaxLanes(tag)}) return hn::StoreU(vector, tag, to);
  if constexpr (HWY_TARGET == HWY_AVX3 || (HWY_TARGET == HWY_AVX2 && sizeof(T) == 4)) {
    hn::BlendedStore(vector, hn::FirstN(tag, count), tag, to);
  } else {
    T lanes[hn::MaxLanes(Tag())];
    hn::StoreU(vector, tag, lanes);
    std::memcpy(to, lanes, count * sizeof(T));
  }
}

/// Floats as they are, and narrow integers converted.
template <class T>
TRIGA_INLINE Floats Read(const T* from, int64_t count = kLanes) {
  if constexpr (hwy::IsSame<T, float>()) {
    return LoadLanes(kFloats, from, count);
  } else {
    return hn::ConvertTo(kFloats, hn::PromoteTo(kInts, LoadLanes(hn::Rebind<T, decltype(kInts)>(), from, count)));
  }
}

TRIGA_INLINE void Write(Floats values, float* to, int64_t count = kLanes) { StoreLanes(values, kFloats, to, count); }

/// Stores the low 8 or 16 bits of each lane.
template <class T>
TRIGA_INLINE void WriteLowBits(Int32s values, T* to, int64_t count) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (sizeof(T) == 1) {
    const hn::Full128<T> bytes;
    return StoreLanes(hn::Vec128<T>{_mm512_maskz_cvtepi32_epi8(0xffff, values.raw)}, bytes, to, count);
  }
#endif
  using Unsigned = hwy::MakeUnsigned<T>;
  const hn::Rebind<Unsigned, decltype(kInts)> narrow;
  const auto bits = hn::BitCast(hn::RebindToUnsigned<decltype(kInts)>(), values);
  StoreLanes(hn::TruncateTo(narrow, bits), narrow, reinterpret_cast<Unsigned*>(to), count);
}

/// Adding this to a float of less than 2^22 leaves the nearest integer, ties to even, in the low bits.
inline constexpr float kRoundingBias = 0x1.8p23f;

/// Stores round(values) + zero_point, which must fit in T.
template <class T>
TRIGA_INLINE void WriteRounded(Floats values, Int32s zero_point, T* to, int64_t count) {
  WriteLowBits(hn::Add(hn::BitCast(kInts, hn::Add(values, Splat(kRoundingBias))), zero_point), to, count);
}

/// a * b + c with one rounding on every instruction set, for results that must be the same bytes everywhere.
TRIGA_INLINE Floats FusedMulAdd(Floats a, Floats b, Floats c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  static_assert(kLanes == 1);
  return Splat(__builtin_fmaf(hn::GetLane(a), hn::GetLane(b), hn::GetLane(c)));
#endif
}

// Both leave a NaN in `x` as it is.
TRIGA_INLINE Floats AtLeast(Floats low, Floats x) {
#if HWY_TARGET == HWY_NEON
  return Floats(vmaxq_f32(low.raw, x.raw));
#elif HWY_TARGET == HWY_SCALAR
  return hn::IfThenElse(hn::Lt(x, low), low, x);
#else
  return hn::Max(low, x);
#endif
}

TRIGA_INLINE Floats AtMost(Floats high, Floats x) {
#if HWY_TARGET == HWY_NEON
  return Floats(vminq_f32(high.raw, x.raw));
#elif HWY_TARGET == HWY_SCALAR
  return hn::IfThenElse(hn::Gt(x, high), high, x);
#else
  return hn::Min(high, x);
#endif
}

// Both give NaN if either operand is.
TRIGA_INLINE Floats Larger(Floats a, Floats b) { return hn::IfThenElse(hn::Eq(a, a), AtLeast(a, b), a); }
TRIGA_INLINE Floats Smaller(Floats a, Floats b) { return hn::IfThenElse(hn::Eq(a, a), AtMost(a, b), a); }

class Clamper {
 public:
  TRIGA_INLINE explicit Clamper(Bounds bounds) : low_(Splat(bounds.low)), high_(Splat(bounds.high)) {}
  TRIGA_INLINE Floats operator()(Floats x) const { return AtMost(high_, AtLeast(low_, x)); }

 private:
  Floats low_;
  Floats high_;
};

/// Stores values that are already in units of the encoding's scale: floats as they are, integers saturated.
template <class T>
class Encoder {
 public:
  TRIGA_INLINE explicit Encoder(const Encoding& encoding) : zero_point_(hn::Set(kInts, encoding.zero_point)) {
    if constexpr (!hwy::IsSame<T, float>()) {
      clamp_ = Clamper({static_cast<float>(hwy::LimitsMin<T>() - encoding.zero_point),
                        static_cast<float>(hwy::LimitsMax<T>() - encoding.zero_point)});
    }
  }

  TRIGA_INLINE void operator()(Floats values, T* to, int64_t count) const {
    if constexpr (hwy::IsSame<T, float>()) {
      Write(values, to, count);
    } else {
      WriteRounded(clamp_(values), zero_point_, to, count);
    }
  }

 private:
  Int32s zero_point_;
  Clamper clamp_{Bounds{}};
};

}  // namespace triga::cpu::TRIGA_ISA
