#pragma once

#include "drivers/cpu/kernels/vector.h"

namespace triga::cpu::TRIGA_ISA {

/// Stores round(clamp(values)) + zero point as bytes. Narrowing four vectors together takes half the instructions of
/// narrowing each, and after a short sum those instructions are most of the work.
class ByteWriter {
 public:
  /// `bounds` must keep the result within the encoding's type.
  TRIGA_INLINE ByteWriter(const Encoding& encoding, Bounds bounds)
      : flip_(encoding.dtype == DType::kInt8 ? 0x80 : 0),
        zero_point_(encoding.zero_point + flip_),
        least_(static_cast<int>(bounds.low + kRoundingBias - kRoundingBias) + zero_point_),
        bounds_(bounds) {}

  /// The first `count` lanes of up to four vectors, of which only the last may be partial.
  template <int kCount>
  TRIGA_INLINE void operator()(const Floats (&values)[kCount], uint8_t* to, int64_t count = kCount * kLanes) const {
#if HWY_TARGET == HWY_SCALAR
    for (int64_t index = 0; index < count; ++index) {
      WriteRounded(Clamper(bounds_)(values[index]), hn::Set(kInts, zero_point_ - flip_), to + index, 1);
    }
#else
    const auto integers = [&](int index) TRIGA_INLINE_LAMBDA {
      return Round(AtMost(Splat(bounds_.high), values[HWY_MIN(index, kCount - 1)]));
    };
    const auto words = [&](int first) TRIGA_INLINE_LAMBDA {
      return hn::SaturatedAdd(Narrow(integers(first), integers(first + 1)), hn::Set(kWords, zero_point_));
    };
    const Bytes narrowed = InOrder(Narrow(words(0), words(kCount > 2 ? 2 : 0)));
    const Bytes bytes = hn::Xor(hn::Max(narrowed, hn::Set(kBytes, least_)), hn::Set(kBytes, flip_));
    // A store wider than its mask would hold up any load from the bytes after it.
    if constexpr (kCount == 1) {
      StoreLanes(hn::LowerHalf(hn::LowerHalf(bytes)), kQuarter, to, count);
    } else if constexpr (kCount == 2) {
      StoreLanes(hn::LowerHalf(bytes), kHalf, to, count);
    } else if constexpr (kCount == 3) {
      hn::StoreU(hn::LowerHalf(bytes), kHalf, to);
      StoreLanes(hn::LowerHalf(hn::UpperHalf(kHalf, bytes)), kQuarter, to + 2 * kLanes, count - 2 * kLanes);
    } else {
      StoreLanes(bytes, kBytes, to, count);
    }
#endif
  }

 private:
#if HWY_TARGET != HWY_SCALAR
  static constexpr hn::ScalableTag<int16_t> kWords{};
  static constexpr hn::ScalableTag<uint8_t> kBytes{};
  static constexpr hn::Half<hn::ScalableTag<uint8_t>> kHalf{};
  static constexpr hn::Half<hn::Half<hn::ScalableTag<uint8_t>>> kQuarter{};
  using Words = hn::Vec<hn::ScalableTag<int16_t>>;
  using Bytes = hn::Vec<hn::ScalableTag<uint8_t>>;

  /// x86 narrows within each 16 bytes, which leaves a quarter from every vector in each.
  static TRIGA_INLINE Bytes InOrder(Bytes bytes) {
    if constexpr (kLanes == 4) return bytes;
    static constexpr int32_t kEightLanes[] = {0, 4, 1, 5, 2, 6, 3, 7};
    static constexpr int32_t kSixteenLanes[] = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    constexpr const int32_t* kSources = kLanes == 8 ? kEightLanes : kSixteenLanes;
    return hn::BitCast(kBytes, hn::TableLookupLanes(hn::BitCast(kInts, bytes), hn::SetTableIndices(kInts, kSources)));
  }
#endif

  // Round goes to even, and Narrow saturates.
#if HWY_TARGET == HWY_AVX3
  static TRIGA_INLINE Int32s Round(Floats x) { return {_mm512_cvtps_epi32(x.raw)}; }
  static TRIGA_INLINE Words Narrow(Int32s a, Int32s b) { return {_mm512_packs_epi32(a.raw, b.raw)}; }
  static TRIGA_INLINE Bytes Narrow(Words a, Words b) { return {_mm512_packus_epi16(a.raw, b.raw)}; }
#elif HWY_TARGET == HWY_AVX2
  static TRIGA_INLINE Int32s Round(Floats x) { return {_mm256_cvtps_epi32(x.raw)}; }
  static TRIGA_INLINE Words Narrow(Int32s a, Int32s b) { return {_mm256_packs_epi32(a.raw, b.raw)}; }
  static TRIGA_INLINE Bytes Narrow(Words a, Words b) { return {_mm256_packus_epi16(a.raw, b.raw)}; }
#elif HWY_TARGET == HWY_NEON
  static TRIGA_INLINE Int32s Round(Floats x) { return Int32s(vcvtnq_s32_f32(x.raw)); }
  static TRIGA_INLINE Words Narrow(Int32s a, Int32s b) { return Words(vqmovn_high_s32(vqmovn_s32(a.raw), b.raw)); }
  static TRIGA_INLINE Bytes Narrow(Words a, Words b) { return Bytes(vqmovun_high_s16(vqmovun_s16(a.raw), b.raw)); }
#endif

  // The bytes are unsigned until their top bit is flipped.
  int flip_;
  int zero_point_;
  int least_;
  Bounds bounds_;
};

}  // namespace triga::cpu::TRIGA_ISA
