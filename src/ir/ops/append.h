#pragma once

#include "ir/op.h"

namespace triga {

/// (past [B, H, P, D], rows [B, H, S, D], starts [B], length) -> `past`, lengthened with zeros to `length` rows if it
/// has fewer, with the rows of sequence b from starts[b] on replaced by `rows`. It is how a decoder extends its keys
/// and values, whether they grow with each token or have their full length from the first. Rows that do not fit are an
/// error.
struct Append {
  static constexpr OpTraits kTraits{
      .name = "Append", .required_inputs = 4, .reads = Reads::kStorage, .shape_operands = 0b1000};
  enum Input : uint8_t { kPast, kRows, kStarts, kLength };

  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  /// Element `sequence` of `starts`. Throws kInvalidArgument unless `count` rows from there lie within `length`.
  static int64_t CheckedStart(const TensorView& starts, int64_t sequence, int64_t count, int64_t length);
};

}  // namespace triga
