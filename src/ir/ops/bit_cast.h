#pragma once

#include "ir/op.h"

namespace triga {

/// (x) -> the bits of each element as another type of the same size. Any byte but 0 becomes the bool true.
struct BitCast {
  static constexpr OpTraits kTraits{.name = "BitCast", .reads = Reads::kStorage};
  void Fields(auto& field) { field("to", to); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  DType to = DType::kFloat32;
};

}  // namespace triga
