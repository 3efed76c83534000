#include "drivers/cpu/kernels/block_product.h"

#include "drivers/cpu/kernels/integer_dot.h"
#include "drivers/cpu/kernels/outer_product.h"
#include "ir/ops/block_matmul.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

/// A tile has both integer sums and real totals, so it is half the size of an 8-bit product's.
constexpr int kBlockVectors = 2;
constexpr int kMostBlockRows = kRegisters == 32 ? 6 : 4;
constexpr int64_t kBlockColumns = kBlockVectors * kLanes;

/// While one token is decoded each weight is used once, so the rate is that at which they can be asked for.
constexpr int64_t kFetchAheadBytes = 4096;

template <int kBits>
struct BlockArithmetic {
  using Instruction = CodeDot<kBits>;
  using Input = typename Instruction::Input;

  static constexpr int kGroup = Instruction::kGroup;
  static constexpr int kGroupBytes = kGroup * kBlockColumns;
  static constexpr int kStride = kStrideOf<Instruction>;
  static constexpr int kStepDepths = HWY_MAX(kStride, kGroup * 8 / kBits);
  static constexpr int kStepBytes = kStepDepths * kBlockColumns * kBits / 8;
  static_assert(BlockKernel::kLeastBlock % kStepDepths == 0);
  static constexpr int kStoredMiddle = kBits == 4 ? 8 : requires { Instruction::kUnsignedWeights; } ? 128 : 0;

  static void Round(float* values, const RoundedRows& rows) {
    const RoundedRows to = rows;
    const Clamper clamp({-BlockMatMul::kInputSteps, BlockMatMul::kInputSteps});
    auto* rounded = static_cast<Input*>(to.values);
    for (int64_t block = 0; block < to.blocks; ++block, values += to.block, rounded += to.block) {
      Floats largest = hn::Zero(kFloats);
      for (int64_t i = 0; i < to.block; i += kLanes) largest = hn::Max(largest, hn::Abs(Read(values + i)));
      const float step = hn::GetLane(hn::MaxOfLanes(kFloats, largest)) / BlockMatMul::kInputSteps;
      Floats sums = hn::Zero(kFloats);
      for (int64_t i = 0; i < to.block; i += kLanes) {
        const Floats value = Read(values + i);
        const Floats biased = clamp(value / Splat(step == 0 ? 1 : step)) + Splat(kRoundingBias);
        const Floats steps = biased - Splat(kRoundingBias);
        WriteLowBits(hn::BitCast(kInts, biased), rounded + i, kLanes);
        Write(hn::NegMulAdd(steps, Splat(step), value), values + i);
        sums += steps;
      }
      const float sum = hn::GetLane(hn::SumOfLanes(kFloats, sums));
      to.scales[block] = __builtin_isnan(sum) ? RoundedBlock{sum, sum, 0}
                                              : RoundedBlock{step, sum * step, -kStoredMiddle * static_cast<int>(sum)};
    }
  }

  /// Adds the products with kStepBytes of codes.
  template <int kRows>
  static TRIGA_INLINE void Step(Int32s (&sums)[kRows][kBlockVectors], const Input* const (&rows)[kRows], int64_t depth,
                                const std::byte* codes) {
    TRIGA_UNROLL for (int line = 0; line < kStepBytes; line += 64) {
      __builtin_prefetch(codes + kFetchAheadBytes + line, 0, 2);
    }
    if constexpr (kBits == 8) {
      AddDepths<Instruction, kStride>(sums, rows, depth, reinterpret_cast<const int8_t*>(codes));
    } else {
      constexpr hn::CappedTag<uint8_t, kGroup * kLanes> kBytes;
      TRIGA_UNROLL for (int first = 0; first < kStepDepths; first += kStride) {
        uint8_t unpacked[kStride * kBlockColumns];
        TRIGA_UNROLL for (size_t i = 0; i < sizeof unpacked; i += hn::MaxLanes(kBytes)) {
          const size_t group = first / kGroup + i / kGroupBytes;
          const auto pairs =
              hn::LoadU(kBytes, reinterpret_cast<const uint8_t*>(codes) + group / 2 * kGroupBytes + i % kGroupBytes);
          hn::StoreU(group % 2 == 0 ? hn::And(pairs, hn::Set(kBytes, 15)) : hn::ShiftRight<4>(pairs), kBytes,
                     unpacked + i);
        }
        AddDepths<Instruction, kStride>(sums, rows, depth + first, reinterpret_cast<const int8_t*>(unpacked));
      }
    }
  }

  /// Reads a number for each column, and moves past them.
  static TRIGA_INLINE void ReadColumns(const std::byte*& from, bool halves, Floats (&values)[kBlockVectors]) {
    constexpr hn::Rebind<hwy::float16_t, decltype(kFloats)> kHalves;
    __builtin_prefetch(from + kFetchAheadBytes, 0, 2);
    TRIGA_UNROLL for (Floats& value : values) {
      value = halves ? hn::PromoteTo(kFloats, hn::LoadU(kHalves, reinterpret_cast<const hwy::float16_t*>(from)))
                     : Read(reinterpret_cast<const float*>(from));
      from += kLanes * (halves ? 2 : 4);
    }
  }

  template <int kRows>
  static void MultiplyTile(const BlockProduct& product, int64_t first_row) {
    const auto [values, all_scales, blocks, block] = product.a;
    const RoundedBlock* scales = all_scales + first_row * blocks;
    const Input* rows[kRows];
    Floats totals[kRows][kBlockVectors];
    TRIGA_UNROLL for (int row = 0; row < kRows; ++row) {
      rows[row] = static_cast<const Input*>(values) + (first_row + row) * blocks * block;
      TRIGA_UNROLL for (Floats& total : totals[row]) total = hn::Zero(kFloats);
    }
    const std::byte* weights = product.weights;
    for (int64_t depth = 0; depth < blocks * block; ++scales) {
      Int32s sums[kRows][kBlockVectors];
      TRIGA_UNROLL for (int row = 0; row < kRows; ++row) {
        TRIGA_UNROLL for (Int32s& sum : sums[row]) sum = hn::Set(kInts, scales[row * blocks].start);
      }
      SwapOrderIfPaired<Instruction>(sums);
      for (const int64_t end = depth + block; depth < end; depth += kStepDepths, weights += kStepBytes) {
        Step(sums, rows, depth, weights);
      }
      SwapOrderIfPaired<Instruction>(sums);

      Floats factors[kBlockVectors];
      ReadColumns(weights, product.halves, factors);
      TRIGA_UNROLL for (int row = 0; row < kRows; ++row) {
        const Floats step = Splat(scales[row * blocks].step);
        TRIGA_UNROLL for (int i = 0; i < kBlockVectors; ++i) {
          totals[row][i] = hn::MulAdd(hn::ConvertTo(kFloats, sums[row][i]), factors[i] * step, totals[row][i]);
        }
      }
      if (!product.shifted) continue;
      Floats shifts[kBlockVectors];
      ReadColumns(weights, product.halves, shifts);
      TRIGA_UNROLL for (int row = 0; row < kRows; ++row) {
        TRIGA_UNROLL for (int i = 0; i < kBlockVectors; ++i) {
          totals[row][i] = hn::MulAdd(shifts[i] * factors[i], Splat(scales[row * blocks].total), totals[row][i]);
        }
      }
    }
    float stored[kRows * kBlockColumns];
    TRIGA_UNROLL for (int i = 0; i < kRows * kBlockVectors; ++i) {
      Write(totals[i / kBlockVectors][i % kBlockVectors], stored + i * kLanes);
    }
    AddTerms(product, stored, first_row, kRows);
  }

  /// Adds `count` rows of totals to the outputs that they are terms of.
  static HWY_NOINLINE void AddTerms(const BlockProduct& product, const float* totals, int64_t first_row, int count) {
    float* out = product.out.data + first_row / product.terms * product.out.step;
    for (int64_t term = first_row % product.terms; count > 0; --count, totals += kBlockColumns) {
      const float* earlier = term == 0 ? product.bias : out;
      ForVectors(product.extent.columns, [&](int64_t column, int64_t lanes) TRIGA_INLINE_LAMBDA {
        const Floats total = Read(totals + column);
        Write(earlier ? total + Read(earlier + column, lanes) : total, out + column, lanes);
      });
      if (++term == product.terms) term = 0, out += product.out.step;
    }
  }

  template <int kRows = kMostBlockRows>
  static void MultiplyFrom(const BlockProduct& product, int64_t row) {
    for (; row + kRows <= product.extent.rows * product.terms; row += kRows) MultiplyTile<kRows>(product, row);
    if constexpr (kRows > 1) MultiplyFrom<kRows - 1>(product, row);
  }

  static void Multiply(const BlockProduct& product) { MultiplyFrom(product, 0); }

  static constexpr BlockKernel kKernel{.bits = kBits,
                                       .group = kGroup,
                                       .columns = kBlockColumns,
                                       .middle = kStoredMiddle,
                                       .value_size = sizeof(Input),
                                       .round = Round,
                                       .multiply = Multiply};
};

}  // namespace

void AddBlockProduct(Kernels& kernels) {
  kernels.nibble_blocks = &BlockArithmetic<4>::kKernel;
  kernels.byte_blocks = &BlockArithmetic<8>::kKernel;
}

}  // namespace triga::cpu::TRIGA_ISA
