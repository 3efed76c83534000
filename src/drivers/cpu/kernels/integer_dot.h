#pragma once

#include "drivers/cpu/kernels/vector.h"

// The multiply-add step of the 8-bit product: the only vector code that is written for each instruction set.
// Each is exact. x86's vpmaddubsw would be faster on AVX2, but it saturates at 16 bits, so only 4-bit weights use it.
//
// Dot::Add adds to each lane the products of Dot::kGroup inputs, from Spread, with that lane's weights, from Weights.
namespace triga::cpu::TRIGA_ISA {

/// Four bytes in every lane.
TRIGA_INLINE Int32s SpreadWord(const void* from) {
  int32_t word = 0;
  std::memcpy(&word, from, sizeof word);
  return hn::Set(kInts, word);
}

/// For instructions that take four bytes to a lane.
template <class T>
struct FourByteDot {
  using Input = T;
  static constexpr int kGroup = 4;
  static constexpr int kSpareRegisters = 1;
  static TRIGA_INLINE Int32s Spread(const T* inputs) { return SpreadWord(inputs); }
  static TRIGA_INLINE Int32s Weights(const int8_t* weights) {
    return hn::BitCast(kInts, hn::LoadU(hn::ScalableTag<int8_t>(), weights));
  }
};

#if defined(__AVX512VNNI__)

struct Dot : FourByteDot<uint8_t> {
  static TRIGA_INLINE Int32s Add(Int32s sums, Int32s inputs, Int32s weights) {
    return {_mm512_dpbusd_epi32(sums.raw, inputs.raw, weights.raw)};
  }
};

#elif defined(__AVXVNNI__) || defined(TRIGA_MODEL_OF_AVX_VNNI)

struct Dot : FourByteDot<uint8_t> {
  static TRIGA_INLINE Int32s Add(Int32s sums, Int32s inputs, Int32s weights) {
    return {_mm256_dpbusd_avx_epi32(sums.raw, inputs.raw, weights.raw)};
  }
};

#elif HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

/// Pairs of 16-bit products. The inputs are widened beforehand, and the weights as they are loaded.
struct Dot {
  using Input = int16_t;
  static constexpr int kGroup = 2;
  static constexpr int kSpareRegisters = 2;
  static constexpr hn::ScalableTag<int16_t> kWords{};
  static TRIGA_INLINE Int32s Spread(const int16_t* inputs) { return SpreadWord(inputs); }
  static TRIGA_INLINE Int32s Weights(const int8_t* weights) {
    return hn::BitCast(kInts, hn::PromoteTo(kWords, hn::LoadU(hn::Rebind<int8_t, decltype(kWords)>(), weights)));
  }
  static TRIGA_INLINE Int32s Add(Int32s sums, Int32s inputs, Int32s weights) {
#if HWY_TARGET == HWY_AVX2
    // As one step, or GCC would multiply ahead and spill the sums.
    __m256i products;
    asm("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+x"(sums.raw), "=&x"(products) : "x"(inputs.raw), "x"(weights.raw));
    return sums;
#else
    Int32s unused = hn::Zero(kInts);
    return hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(kWords, inputs), hn::BitCast(kWords, weights), sums,
                                         unused);
#endif
  }
};

#elif defined(__ARM_FEATURE_MATMUL_INT8)

/// smmla multiplies two rows by two columns. While a tile is summed, the vectors of rows r and r + 1 hold, for both
/// rows, the first and the last two of their four columns. An odd last row uses sdot.
struct Dot {
  using Input = int8_t;
  static constexpr int kGroup = 8;
  static constexpr int kSpareRegisters = 4;
  static constexpr bool kPairsRows = true;

  template <int kRows, int kWide>
  static TRIGA_INLINE void AddPairs(Int32s (&sums)[kRows][kWide], const int8_t* const (&rows)[kRows], int64_t depth,
                                    const int8_t* weights) {
    int8x16_t pairs[(kRows + 1) / 2];
    TRIGA_UNROLL for (int row = 0; row < kRows; row += 2) {
      pairs[row / 2] = vcombine_s8(vld1_s8(rows[row] + depth), vld1_s8(rows[HWY_MIN(row + 1, kRows - 1)] + depth));
    }
    TRIGA_UNROLL for (int vector = 0; vector < kWide; ++vector) {
      const int8x16_t first = vld1q_s8(weights + vector * 32);
      const int8x16_t last = vld1q_s8(weights + vector * 32 + 16);
      TRIGA_UNROLL for (int row = 0; row + 1 < kRows; row += 2) {
        sums[row][vector].raw = vmmlaq_s32(sums[row][vector].raw, pairs[row / 2], first);
        sums[row + 1][vector].raw = vmmlaq_s32(sums[row + 1][vector].raw, pairs[row / 2], last);
      }
      if constexpr (kRows % 2 == 1) {
        const int32x4_t zero = vdupq_n_s32(0);
        sums[kRows - 1][vector] +=
            Int32s(vpaddq_s32(vdotq_s32(zero, pairs[kRows / 2], first), vdotq_s32(zero, pairs[kRows / 2], last)));
      }
    }
  }

  /// Between the paired order and the ordinary one, either way.
  template <int kRows, int kWide>
  static TRIGA_INLINE void SwapOrder(Int32s (&sums)[kRows][kWide]) {
    TRIGA_UNROLL for (int row = 0; row + 1 < kRows; row += 2) {
      TRIGA_UNROLL for (int vector = 0; vector < kWide; ++vector) {
        const Int32s first = sums[row][vector];
        sums[row][vector] = hn::ConcatLowerLower(kInts, sums[row + 1][vector], first);
        sums[row + 1][vector] = hn::ConcatUpperUpper(kInts, sums[row + 1][vector], first);
      }
    }
  }
};

#elif defined(__ARM_FEATURE_DOTPROD)

struct Dot : FourByteDot<int8_t> {
  static TRIGA_INLINE Int32s Add(Int32s sums, Int32s inputs, Int32s weights) {
    return Int32s(vdotq_s32(sums.raw, vreinterpretq_s8_s32(weights.raw), vreinterpretq_s8_s32(inputs.raw)));
  }

  static constexpr int kGroupsInVector = kLanes;
  static TRIGA_INLINE int8x16_t Inputs(const int8_t* inputs) { return vld1q_s8(inputs); }
  template <int kLane>
  static TRIGA_INLINE Int32s AddLane(Int32s sums, int8x16_t inputs, Int32s weights) {
    return Int32s(vdotq_laneq_s32(sums.raw, vreinterpretq_s8_s32(weights.raw), inputs, kLane));
  }
};

#elif HWY_TARGET == HWY_NEON

/// Each 16-bit product is widened before it meets another: two of -128 * -128 would overflow.
struct Dot {
  using Input = int8_t;
  static constexpr int kGroup = 2;
  static constexpr int kSpareRegisters = 12;  ///< So that a core that runs in order has several products under way.
  static TRIGA_INLINE int8x8_t Spread(const int8_t* inputs) {
    int16_t pair = 0;
    std::memcpy(&pair, inputs, sizeof pair);
    return vreinterpret_s8_s16(vdup_n_s16(pair));
  }
  static TRIGA_INLINE int8x8_t Weights(const int8_t* weights) { return vld1_s8(weights); }
  static TRIGA_INLINE Int32s Add(Int32s sums, int8x8_t inputs, int8x8_t weights) {
    return Int32s(vpadalq_s16(sums.raw, vmull_s8(inputs, weights)));
  }
};

#else

struct Dot {
  using Input = int8_t;
  static constexpr int kGroup = 1;
  static constexpr int kSpareRegisters = 6;
  static TRIGA_INLINE Int32s Spread(const int8_t* inputs) { return hn::Set(kInts, *inputs); }
  static TRIGA_INLINE Int32s Weights(const int8_t* weights) { return hn::Set(kInts, *weights); }
  static TRIGA_INLINE Int32s Add(Int32s sums, Int32s inputs, Int32s weights) { return sums + inputs * weights; }
};

#endif

/// Dot for signed inputs and the codes of block-quantized weights. Codes of 4 bits are from 0 to 15, and those of 8 are
/// signed unless it has kUnsignedWeights.
template <int kBits>
struct CodeDot : Dot {};

#if defined(__AVX512VNNI__) || defined(__AVXVNNI__) || defined(TRIGA_MODEL_OF_AVX_VNNI)

template <int kBits>
  requires(kBits <= 8)
struct CodeDot<kBits> : FourByteDot<int8_t> {
  static constexpr bool kUnsignedWeights = true;
  static TRIGA_INLINE Int32s Add(Int32s sums, Int32s signed_bytes, Int32s codes) {
    return Dot::Add(sums, codes, signed_bytes);
  }
};

#elif HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

template <>
struct CodeDot<4> : FourByteDot<int8_t> {
  static TRIGA_INLINE Int32s Add(Int32s sums, Int32s inputs, Int32s codes) {
#if HWY_TARGET == HWY_AVX3
    const Int32s pairs{_mm512_maddubs_epi16(codes.raw, inputs.raw)};
#else
    const Int32s pairs{_mm256_maddubs_epi16(codes.raw, inputs.raw)};
#endif
    return Dot::Add(sums, pairs, hn::BitCast(kInts, hn::Set(Dot::kWords, 1)));
  }
};

#endif

/// Goes before the first AddDepths, and after the last.
template <class Instruction, int kRows, int kWide>
TRIGA_INLINE void SwapOrderIfPaired(Int32s (&sums)[kRows][kWide]) {
  if constexpr (requires { Instruction::kPairsRows; }) Instruction::SwapOrder(sums);
}

}  // namespace triga::cpu::TRIGA_ISA
