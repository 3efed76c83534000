#include "drivers/cpu/kernels/tile.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

struct FloatInstruction {
  using Input = float;
  static constexpr int kGroup = 1;

  static TRIGA_INLINE Floats Spread(const float* input) { return Splat(*input); }
  static TRIGA_INLINE Floats Weights(const float* weights) { return Read(weights); }
  static TRIGA_INLINE Floats Add(Floats sums, Floats input, Floats weights) {
#if HWY_TARGET == HWY_AVX2
    // A tile fills the sixteen registers. Given a choice of forms, GCC moves the sums about and spills some.
    asm("vfmadd231ps %2, %1, %0" : "+x"(sums.raw) : "x"(input.raw), "x"(weights.raw));
    return sums;
#else
    return hn::MulAdd(input, weights, sums);
#endif
  }

#if HWY_TARGET == HWY_NEON
  static constexpr int kGroupsInVector = kLanes;
  static TRIGA_INLINE Floats Inputs(const float* inputs) { return Read(inputs); }
  template <int kLane>
  static TRIGA_INLINE Floats AddLane(Floats sums, Floats inputs, Floats weights) {
    return Add(sums, hn::Broadcast<kLane>(inputs), weights);
  }
#endif
};

struct FloatArithmetic {
  using Instruction = FloatInstruction;
  using Weight = float;
  using Sums = Floats;
  using Epilogue = FloatEpilogue;

  static constexpr int kVectors = HWY_TARGET == HWY_AVX2 ? 3 : kRegisters / 8;

  static constexpr int MostRows(int vectors) {
    if (HWY_TARGET == HWY_SCALAR) return 4;
    if (HWY_TARGET == HWY_NEON) return MostRowsByLane(vectors);
    // More than eight rows would need more address registers than x86 has.
    return HWY_MIN((kRegisters - vectors - 1) / vectors, 8);
  }

  template <int kRows, int kWide>
  static TRIGA_INLINE void Start(Floats (&sums)[kRows][kWide], const FloatEpilogue& epilogue, TilePlace place) {
    static constexpr float kZeros[kWide * kLanes] = {};
    const float* bias = epilogue.bias ? epilogue.bias : kZeros;
    const Rows<const float> later =
        epilogue.addend.data ? epilogue.addend : Rows<const float>{epilogue.out.data, epilogue.out.step};
    const float* start = later.data + place.row * later.step;
    ForTile(sums, {0, kLanes}, [&](Floats& sum, int64_t row, int64_t column, int64_t) TRIGA_INLINE_LAMBDA {
      sum = Read(bias + column);
      if (row > 0 && column == 0) start = Opaque(start + later.step);
      if (column * sizeof(float) % 64 == 0) __builtin_prefetch(start + column);
    });
  }

  template <int kRows, int kWide>
  static TRIGA_INLINE void Finish(Floats (&sums)[kRows][kWide], const FloatEpilogue& epilogue, TilePlace place) {
    if (epilogue.addend.data) {
      ForTileIn(sums, epilogue.addend, place,
                [](Floats& sum, const float* from, int64_t lanes) TRIGA_INLINE_LAMBDA { sum += Read(from, lanes); });
    }
    if (epilogue.bounds.low != -kInfinity) {
      const Floats low = Splat(epilogue.bounds.low);
      ForTile(sums, place, [&](Floats& sum, auto...) TRIGA_INLINE_LAMBDA { sum = AtLeast(low, sum); });
    }
    if (epilogue.bounds.high != kInfinity) {
      const Floats high = Splat(epilogue.bounds.high);
      ForTile(sums, place, [&](Floats& sum, auto...) TRIGA_INLINE_LAMBDA { sum = AtMost(high, sum); });
    }
    ForTileIn(sums, epilogue.out, place,
              [](Floats sum, float* to, int64_t lanes) TRIGA_INLINE_LAMBDA { Write(sum, to, lanes); });
  }
};

}  // namespace

void AddProduct(Kernels& kernels) {
  kernels.lanes = kLanes;
  kernels.panel_vectors = FloatArithmetic::kVectors;
  kernels.multiply = MultiplyPanel<FloatArithmetic>;
}

}  // namespace triga::cpu::TRIGA_ISA
