#pragma once

#include "ir/op.h"

// Operators that read or change a shape and leave the elements in their order.
// Here and elsewhere, operands that hold axes, lengths or indices are int32 or int64.
namespace triga {

/// (x) -> its shape, as an int64 vector.
struct ShapeOf {
  static constexpr OpTraits kTraits{.name = "ShapeOf", .reads = Reads::kStorage};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;
};

/// (x, shape) -> x in that shape. One length may be -1, to take what is left.
struct Reshape {
  static constexpr OpTraits kTraits{
      .name = "Reshape", .required_inputs = 2, .reads = Reads::kElements, .shape_operands = 0b10};
  void Fields(auto& field) { field("zero_copies", zero_copies); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  bool zero_copies = false;  ///< Whether a length of 0 means that of the same axis of x.
};

/// (x, axes?) -> x without those axes, which have length 1. If omitted, without all that have.
struct Squeeze {
  static constexpr OpTraits kTraits{
      .name = "Squeeze", .most_inputs = 2, .reads = Reads::kElements, .shape_operands = 0b10};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;
};

/// (x, axes) -> x with axes of length 1 at those places of the result.
struct Unsqueeze {
  static constexpr OpTraits kTraits{
      .name = "Unsqueeze", .required_inputs = 2, .reads = Reads::kElements, .shape_operands = 0b10};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;
};

/// Whether `op` is one of the three above, whose output has the very bytes of its first input.
inline bool IsReshaping(const Op& op) { return op.Is<Reshape>() || op.Is<Squeeze>() || op.Is<Unsqueeze>(); }

/// (start, limit, step) -> start, start + step, ... up to but without limit. The operands have one element each.
struct Range {
  static constexpr OpTraits kTraits{.name = "Range", .required_inputs = 3, .shape_operands = 0b111};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;
};

}  // namespace triga
