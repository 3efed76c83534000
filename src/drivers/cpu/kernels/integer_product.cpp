#include "drivers/cpu/kernels/byte_writer.h"
#include "drivers/cpu/kernels/integer_dot.h"
#include "drivers/cpu/kernels/tile.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

/// Writes rows of exact sums in the forms that few layers need, so that each tile's code holds only the usual one.
HWY_NOINLINE void FinishRarely(Rows<const int32_t> sums, int64_t first_row, Extent extent,
                               const IntegerEpilogue& epilogue) {
  const Clamper clamp(epilogue.bounds);
  const Int32s zero_point = hn::Set(kInts, epilogue.encoding.zero_point);
  for (int64_t row = 0; row < extent.rows; ++row) {
    ForVectors(extent.columns, [&](int64_t column, int64_t lanes) TRIGA_INLINE_LAMBDA {
      Int32s exact = hn::LoadU(kInts, sums.data + row * sums.step + column);
      if (epilogue.row_sums) {
        exact +=
            hn::Set(kInts, epilogue.row_sums[first_row + row]) * hn::LoadU(kInts, epilogue.row_sum_factors + column);
      }
      const int64_t index = (first_row + row) * epilogue.out.step + column;
      if (epilogue.encoding.dtype == DType::kInt32) {
        return StoreLanes(exact, kInts, static_cast<int32_t*>(epilogue.out.data) + index, lanes);
      }
      const Floats value = clamp(
          FusedMulAdd(hn::ConvertTo(kFloats, exact), Read(epilogue.scales + column), Read(epilogue.offsets + column)));
      if (epilogue.encoding.dtype == DType::kFloat32) {
        return Write(value, static_cast<float*>(epilogue.out.data) + index, lanes);
      }
      WriteRounded(value, zero_point, static_cast<uint8_t*>(epilogue.out.data) + index, lanes);
    });
  }
}

template <class IntegerInstruction>
struct IntegerArithmetic {
  using Instruction = IntegerInstruction;
  using Weight = int8_t;
  using Sums = Int32s;
  using Epilogue = IntegerEpilogue;

  static constexpr int kVectors = kRegisters / 8;

  static constexpr int MostRows(int vectors) {
    if (kStrideOf<Instruction> > Instruction::kGroup) return MostRowsByLane(vectors);
    return HWY_MIN((kRegisters - vectors - Instruction::kSpareRegisters) / vectors, 8) / 2 * 2;
  }

  template <int kRows, int kWide>
  static TRIGA_INLINE void Start(Int32s (&sums)[kRows][kWide], const IntegerEpilogue& epilogue, TilePlace place) {
    ForTile(sums, place, [&](Int32s& sum, int64_t, int64_t column, int64_t) TRIGA_INLINE_LAMBDA {
      sum = hn::LoadU(kInts, epilogue.corrections + column);
    });
    SwapOrderIfPaired<Instruction>(sums);
  }

  template <int kRows, int kWide>
  static TRIGA_INLINE void Finish(Int32s (&sums)[kRows][kWide], const IntegerEpilogue& epilogue, TilePlace place) {
    SwapOrderIfPaired<Instruction>(sums);
    const bool bytes = epilogue.encoding.dtype == DType::kInt8 || epilogue.encoding.dtype == DType::kUint8;
    if (!bytes || epilogue.row_sums) {
      constexpr int64_t kWidth = kWide * kLanes;
      alignas(64) int32_t stored[kRows * kWidth];
      ForTile(sums, {0, kLanes}, [&](Int32s sum, int64_t row, int64_t column, int64_t) TRIGA_INLINE_LAMBDA {
        hn::Store(sum, kInts, stored + row * kWidth + column);
      });
      return FinishRarely({stored, kWidth}, place.row, {kRows, kWidth - kLanes + place.last_lanes}, epilogue);
    }
    const Rows<uint8_t> out{static_cast<uint8_t*>(epilogue.out.data), epilogue.out.step};
    const float* scales = epilogue.scales;
    const float* offsets = epilogue.offsets;
    const ByteWriter write(epilogue.encoding, epilogue.bounds);
    TRIGA_UNROLL for (int row = 0; row < kRows; ++row) {
      Floats values[kWide];
      TRIGA_UNROLL for (int vector = 0; vector < kWide; ++vector) {
        values[vector] = FusedMulAdd(hn::ConvertTo(kFloats, sums[row][vector]), Read(scales + vector * kLanes),
                                     Read(offsets + vector * kLanes));
      }
      write(values, out.data + (place.row + row) * out.step, (kWide - 1) * kLanes + place.last_lanes);
    }
  }
};

}  // namespace

void AddIntegerProduct(Kernels& kernels) {
  using Arithmetic = IntegerArithmetic<Dot>;
  kernels.integer = {.input = kDTypeOf<Dot::Input>,
                     .group = Dot::kGroup,
                     .panel_vectors = Arithmetic::kVectors,
                     .multiply = MultiplyPanel<Arithmetic>};
  AddBlockProduct(kernels);
  AddQuadDepthwise(kernels);
}

}  // namespace triga::cpu::TRIGA_ISA
