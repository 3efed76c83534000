#pragma once

#include "ir/ops/elementwise.h"

namespace triga {

/// (a [..., M, K], b [..., K, N], bias [N]?) -> activation(a b + bias), as [..., M, N].
/// The leading axes broadcast, and operands of rank 1 are treated as NumPy does. A transposed operand has its last two
/// axes the other way round, and at least two.
struct MatMul {
  static constexpr OpTraits kTraits{.name = "MatMul", .required_inputs = 2, .most_inputs = 3};
  void Fields(auto& field) {
    field("transpose_a", transpose_a);
    field("transpose_b", transpose_b);
    activation.Fields(field);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  bool transpose_a = false;
  bool transpose_b = false;
  Function activation;
};

/// (a, b, a_zero?, b_zero?) -> the exact int32 sums of MatMul(a - a_zero, b - b_zero).
/// The operands are plain 8-bit integers, and each zero point broadcasts to its operand.
struct IntegerMatMul {
  static constexpr OpTraits kTraits{
      .name = "IntegerMatMul", .required_inputs = 2, .most_inputs = 4, .reads = Reads::kStorage};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;
};

}  // namespace triga
