#pragma once

#include "ir/op.h"
#include "ir/ops/window.h"

namespace triga {

/// Average divides by the cells that lie in the input; PaddedAverage counts those in the padding too.
TRIGA_NAMED_ENUM(PoolKind, kMax, kAverage, kPaddedAverage)

/// (x [N, spatial..., C]) -> [N, spatial..., C]. Max may have a second output: the int64 row-major index, among the
/// spatial cells of x, of each first maximum. Pooling over all cells is a Reduce.
struct Pool {
  static constexpr OpTraits kTraits{.name = "Pool", .most_outputs = 2};
  void Fields(auto& field) {
    field("kind", kind);
    window.Fields(field);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  PoolKind kind = PoolKind::kMax;
  Window window;
};

}  // namespace triga
