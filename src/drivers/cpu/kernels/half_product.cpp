#include "drivers/cpu/kernels/tile.h"

#if defined(__ARM_FEATURE_FP16_VECTOR_ARITHMETIC)

namespace triga::cpu::TRIGA_ISA {

/// Highway 1.0 only stores float16.
struct Halves {
  float16x8_t raw;
};

template <>
inline constexpr int64_t kLanesOf<Halves> = 2 * kLanes;

namespace {

struct HalfInstruction {
  using Input = float16_t;
  static constexpr int kGroup = 1;
  static constexpr int kGroupsInVector = kLanesOf<Halves>;

  static TRIGA_INLINE float16x8_t Spread(const float16_t* input) { return vld1q_dup_f16(input); }
  static TRIGA_INLINE float16x8_t Inputs(const float16_t* inputs) { return vld1q_f16(inputs); }
  static TRIGA_INLINE float16x8_t Weights(const float16_t* weights) { return vld1q_f16(weights); }
  static TRIGA_INLINE Halves Add(Halves sums, float16x8_t input, float16x8_t weights) {
    return {vfmaq_f16(sums.raw, weights, input)};
  }
  template <int kLane>
  static TRIGA_INLINE Halves AddLane(Halves sums, float16x8_t inputs, float16x8_t weights) {
    // GCC 12 compiles vfmaq_laneq_f16 to a broadcast and a multiply-add. Only the first 16 registers, "x", have lanes.
    asm("fmla %0.8h, %1.8h, %2.h[%3]" : "+w"(sums.raw) : "w"(weights), "x"(inputs), "i"(kLane));
    return sums;
  }
};

/// Only the products are summed in float16. The bias and the addend, which holds earlier blocks of the depth, join them
/// in float32.
struct HalfArithmetic {
  using Instruction = HalfInstruction;
  using Weight = float16_t;
  using Sums = Halves;
  using Epilogue = FloatEpilogue;

  static constexpr int kVectors = 4;
  static constexpr int MostRows(int vectors) { return MostRowsByLane(vectors); }

  template <int kRows, int kWide>
  static TRIGA_INLINE void Start(Halves (&sums)[kRows][kWide], const FloatEpilogue&, TilePlace place) {
    ForTile(sums, place, [](Halves& sum, int64_t, int64_t, int64_t) TRIGA_INLINE_LAMBDA { sum = {vdupq_n_f16(0)}; });
  }

  template <int kRows, int kWide>
  static TRIGA_INLINE void Finish(Halves (&sums)[kRows][kWide], const FloatEpilogue& epilogue, TilePlace place) {
    if (place.last_lanes < kLanesOf<Halves>) {
      constexpr int64_t kWidth = kWide * kLanesOf<Halves>;
      float16_t stored[kRows * kWidth];
      ForTile(sums, {}, [&](Halves sum, int64_t row, int64_t column, int64_t) TRIGA_INLINE_LAMBDA {
        vst1q_f16(stored + row * kWidth + column, sum.raw);
      });
      const Extent extent{kRows, kWidth - kLanesOf<Halves> + place.last_lanes};
      return FinishRagged({stored, kWidth}, place.row, extent, epilogue);
    }
    const FloatEpilogue to = epilogue;
    TRIGA_UNROLL for (int row = 0; row < kRows; ++row) {
      Floats totals[2 * kWide];
      TRIGA_UNROLL for (int vector = 0; vector < kWide; ++vector) {
        totals[2 * vector] = Floats(vcvt_f32_f16(vget_low_f16(sums[row][vector].raw)));
        totals[2 * vector + 1] = Floats(vcvt_high_f32_f16(sums[row][vector].raw));
      }
      FinishRow(totals, to, place.row + row, 0, kLanes);
    }
  }

 private:
  template <int kCount>
  static TRIGA_INLINE void FinishRow(Floats (&totals)[kCount], const FloatEpilogue& epilogue, int64_t row,
                                     int64_t column, int64_t lanes) {
    const auto add = [&](const float* terms) TRIGA_INLINE_LAMBDA {
      TRIGA_UNROLL for (int index = 0; index < kCount; ++index) totals[index] += Read(terms + index * kLanes, lanes);
    };
    if (epilogue.bias) add(epilogue.bias + column);
    if (epilogue.addend.data) add(epilogue.addend.data + row * epilogue.addend.step + column);
    const Clamper clamp(epilogue.bounds);
    float* out = epilogue.out.data + row * epilogue.out.step + column;
    TRIGA_UNROLL for (int index = 0; index < kCount; ++index) Write(clamp(totals[index]), out + index * kLanes, lanes);
  }

  /// Few layers end within a vector, so their tiles share this code.
  static HWY_NOINLINE void FinishRagged(Rows<const float16_t> sums, int64_t first_row, Extent extent,
                                        const FloatEpilogue& epilogue) {
    for (int64_t row = 0; row < extent.rows; ++row) {
      ForVectors(extent.columns, [&](int64_t column, int64_t lanes) TRIGA_INLINE_LAMBDA {
        Floats total[] = {Floats(vcvt_f32_f16(vld1_f16(sums.data + row * sums.step + column)))};
        FinishRow(total, epilogue, first_row + row, column, lanes);
      });
    }
  }
};

void NarrowToHalves(const float* in, Half* out, int64_t count) {
  constexpr hn::Rebind<uint16_t, decltype(kFloats)> kBits;
  ForVectors(count, [&](int64_t index, int64_t lanes) TRIGA_INLINE_LAMBDA {
    const hn::Vec64<uint16_t> bits(vreinterpret_u16_f16(vcvt_f16_f32(Read(in + index, lanes).raw)));
    StoreLanes(bits, kBits, &out[index].bits, lanes);
  });
}

}  // namespace

void AddHalfProduct(Kernels& kernels) {
  kernels.half = {.lanes = kLanesOf<Halves>,
                  .panel_vectors = HalfArithmetic::kVectors,
                  .narrow = NarrowToHalves,
                  .multiply = MultiplyPanel<HalfArithmetic>};
}

}  // namespace triga::cpu::TRIGA_ISA

#endif
