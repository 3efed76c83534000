#pragma once

#include "drivers/cpu/kernels/vector.h"

// The step of every matrix product: a few depths of some rows, times the same depths of some vectors of columns.
//
// `Instruction` supplies the multiply-add:
//   Input, kGroup           what the rows hold, and how many depths it adds to a lane at once;
//   Spread, Weights, Add    a row's group in every lane, a group for each column, and sums plus their products.
// x86 spreads a group as it loads it. On Arm that takes a turn in a multiply pipe, but the multiply can itself pick one
// group from a register. Such an instruction also has:
//   kGroupsInVector, Inputs, AddLane<index>
namespace triga::cpu::TRIGA_ISA {

/// The most depths that AddDepths takes.
template <class Instruction>
inline constexpr int kStrideOf = [] {
  if constexpr (requires { Instruction::kGroupsInVector; }) return Instruction::kGroup * Instruction::kGroupsInVector;
  return Instruction::kGroup;
}();

/// Replaces each vector of a tile by add(it, inputs_of(its row), one group of weights for each of its columns).
template <class Instruction, class Sums, int kRows, int kWide, class Weight, class InputsOf, class Add>
TRIGA_INLINE void AddOuterProduct(Sums (&sums)[kRows][kWide], const Weight* weights, const InputsOf& inputs_of,
                                  const Add& add) {
  decltype(Instruction::Weights(weights)) columns[kWide];
  TRIGA_UNROLL for (int vector = 0; vector < kWide; ++vector) {
    columns[vector] = Instruction::Weights(weights + vector * kLanesOf<Sums> * Instruction::kGroup);
  }
  TRIGA_UNROLL for (int row = 0; row < kRows; ++row) {
    const auto inputs = inputs_of(row);
    TRIGA_UNROLL for (int vector = 0; vector < kWide; ++vector) {
      sums[row][vector] = add(sums[row][vector], inputs, columns[vector]);
    }
  }
}

template <class Instruction, int kLane, class Sums, int kRows, int kWide, class Inputs, class Weight>
TRIGA_INLINE void AddLanes(Sums (&sums)[kRows][kWide], const Inputs (&inputs)[kRows], const Weight* weights) {
  AddOuterProduct<Instruction>(
      sums, weights, [&](int row) TRIGA_INLINE_LAMBDA { return inputs[row]; },
      [](auto... operands) TRIGA_INLINE_LAMBDA { return Instruction::template AddLane<kLane>(operands...); });
  if constexpr (kLane + 1 < Instruction::kGroupsInVector) {
    AddLanes<Instruction, kLane + 1>(sums, inputs, weights + kWide * kLanesOf<Sums> * Instruction::kGroup);
  }
}

/// Adds to a tile the products of `kDepths` depths from `depth`: one group, or a whole stride.
template <class Instruction, int kDepths, class Sums, int kRows, int kWide, class Weight>
TRIGA_INLINE void AddDepths(Sums (&sums)[kRows][kWide], const typename Instruction::Input* const (&rows)[kRows],
                            int64_t depth, const Weight* weights) {
  if constexpr (requires { Instruction::kPairsRows; }) {
    Instruction::AddPairs(sums, rows, depth, weights);
  } else if constexpr (kDepths == Instruction::kGroup) {
    AddOuterProduct<Instruction>(
        sums, weights, [&](int row) TRIGA_INLINE_LAMBDA { return Instruction::Spread(rows[row] + depth); },
        [](auto... operands) TRIGA_INLINE_LAMBDA { return Instruction::Add(operands...); });
  } else {
    static_assert(kDepths == kStrideOf<Instruction>);
    decltype(Instruction::Inputs(rows[0])) inputs[kRows];
    TRIGA_UNROLL for (int row = 0; row < kRows; ++row) inputs[row] = Instruction::Inputs(rows[row] + depth);
    AddLanes<Instruction, 0>(sums, inputs, weights);
  }
}

/// The rows of a tile that fit in the registers, beside a vector of inputs for each and one of weights for each column.
constexpr int MostRowsByLane(int vectors) { return HWY_MIN((kRegisters - vectors) / (vectors + 1), 8); }

}  // namespace triga::cpu::TRIGA_ISA
