#include "drivers/cpu/kernels/tile.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

struct FloatArithmetic {
  using Input = float;
  using Weight = float;
  using Sums = Floats;
  using Epilogue = FloatEpilogue;

  static constexpr int kGroup = 1;
  /// NEON multiplies by a lane of a register, so it loads four depths of a row at once. x86 broadcasts from memory.
  static constexpr int kStride = HWY_TARGET == HWY_NEON ? 4 : 1;
  static constexpr int kVectors = kRegisters / 8;

  static constexpr int MostRows(int vectors) {
    if (HWY_TARGET == HWY_SCALAR) return 4;
    const int fit = kStride > 1 ? (kRegisters - vectors) / (vectors + 1) : (kRegisters - vectors - 1) / vectors;
    return HWY_MIN(fit, 8);  // More rows would need more address registers than x86 has.
  }

  template <int kRows, int kWide>
  static TRIGA_INLINE void Start(Floats (&sums)[kRows][kWide], const FloatEpilogue& epilogue, TilePlace place) {
    static constexpr float kZeros[kWide * kLanes] = {};
    const float* bias = epilogue.bias ? epilogue.bias : kZeros;
    const Rows<const float> later =
        epilogue.addend.data ? epilogue.addend : Rows<const float>{epilogue.out.data, epilogue.out.step};
    ForTile(sums, place, [&](Floats& sum, int64_t row, int64_t column, int64_t) TRIGA_INLINE_LAMBDA {
      sum = Read(bias + column);
      if (column * sizeof(float) % 64 == 0) __builtin_prefetch(later.data + row * later.step + column);
    });
  }

  template <int kDepths, int kRows, int kWide>
  static TRIGA_INLINE void Step(Floats (&sums)[kRows][kWide], const float* const (&rows)[kRows], int64_t depth,
                                const float* weights) {
    if constexpr (kDepths == 1) {
      AddOuterProduct(sums, weights, [&](int row) TRIGA_INLINE_LAMBDA { return Splat(rows[row][depth]); });
    } else {
      Floats inputs[kRows];
      TRIGA_UNROLL for (int row = 0; row < kRows; ++row) inputs[row] = Read(rows[row] + depth);
      AddLanes<0>(sums, inputs, weights);
    }
  }

  template <int kRows, int kWide>
  static TRIGA_INLINE void Finish(Floats (&sums)[kRows][kWide], const FloatEpilogue& epilogue, TilePlace place) {
    const auto [out, bias, addend, bounds] = epilogue;
    if (addend.data) {
      ForTile(sums, place,
              [&, from = addend](Floats& sum, int64_t row, int64_t column, int64_t lanes)
                  TRIGA_INLINE_LAMBDA { sum += Read(from.data + row * from.step + column, lanes); });
    }
    const Clamper clamp(bounds);
    ForTile(sums, place, [&, to = out](Floats sum, int64_t row, int64_t column, int64_t lanes) TRIGA_INLINE_LAMBDA {
      Write(clamp(sum), to.data + row * to.step + column, lanes);
    });
  }

 private:
  template <int kRows, int kWide, class InputOf>
  static TRIGA_INLINE void AddOuterProduct(Floats (&sums)[kRows][kWide], const float* weights, const InputOf& input) {
    Floats columns[kWide];
    TRIGA_UNROLL for (int vector = 0; vector < kWide; ++vector) columns[vector] = Read(weights + vector * kLanes);
    TRIGA_UNROLL for (int row = 0; row < kRows; ++row) {
      const Floats value = input(row);
      TRIGA_UNROLL for (int vector = 0; vector < kWide; ++vector) {
        sums[row][vector] = hn::MulAdd(value, columns[vector], sums[row][vector]);
      }
    }
  }

  template <int kLane, int kRows, int kWide>
  static TRIGA_INLINE void AddLanes(Floats (&sums)[kRows][kWide], const Floats (&inputs)[kRows], const float* weights) {
    AddOuterProduct(sums, weights, [&](int row) TRIGA_INLINE_LAMBDA { return hn::Broadcast<kLane>(inputs[row]); });
    if constexpr (kLane + 1 < kStride) AddLanes<kLane + 1>(sums, inputs, weights + kWide * kLanes);
  }
};

}  // namespace

void AddProduct(Kernels& kernels) {
  kernels.lanes = kLanes;
  kernels.panel_vectors = FloatArithmetic::kVectors;
  kernels.multiply = MultiplyPanel<FloatArithmetic>;
}

}  // namespace triga::cpu::TRIGA_ISA
