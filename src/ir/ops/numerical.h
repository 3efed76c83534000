#pragma once

#include "ir/op.h"

// Numerical methods that are too far from the other operators to be lowered onto them.
namespace triga {

/// (x [..., n, 2]) -> the discrete Fourier transform of each row of n complex numbers, real part first.
/// The inverse one divides by n.
struct Fourier {
  static constexpr OpTraits kTraits{.name = "Fourier"};
  void Fields(auto& field) { field("inverse", inverse); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  bool inverse = false;
};

/// (x [..., n, n]) -> the determinant of each matrix, as [...].
struct Determinant {
  static constexpr OpTraits kTraits{.name = "Determinant"};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;
};

/// (shape) -> float32 numbers that are uniform in [0, 1), or standard normal.
/// It is dynamic only so that it is run each time, and never taken for a constant.
struct Random {
  static constexpr OpTraits kTraits{.name = "Random", .shape_operands = 0b1};
  void Fields(auto& field) {
    field("normal", normal);
    field("repeatable", repeatable);
    field("seed", seed);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, DynamicContext& context) const;

  bool normal = false;
  bool repeatable = false;  ///< Whether the numbers follow from the seed alone, and so are the same in every run.
  int64_t seed = 0;         ///< Also tells apart nodes that must not be merged.
};

}  // namespace triga
