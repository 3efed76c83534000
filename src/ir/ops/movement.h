#pragma once

#include "base/named_enum.h"
#include "ir/op.h"

// Operators that copy elements in a regular pattern.
namespace triga {

/// Output element (i0, i1, ...) is input element offset + i0 * strides[0] + i1 * strides[1] + ...
struct StridedRead {
  int64_t offset = 0;
  Shape strides;
};

/// (x) -> x with axis i of the result being axis permutation[i] of x.
struct Transpose {
  static constexpr OpTraits kTraits{.name = "Transpose", .reads = Reads::kElements};
  void Fields(auto& field) { field("permutation", permutation); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  Ints permutation;  ///< Empty reverses the axes, however many there are.
};

/// (x, starts, ends, axes?, steps?) -> a part of x. Bounds count from the end if negative and are clamped, as in ONNX.
struct Slice {
  static constexpr OpTraits kTraits{
      .name = "Slice", .required_inputs = 3, .most_inputs = 5, .reads = Reads::kElements, .shape_operands = 0b11110};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;
};

/// (x, shape) -> x broadcast together with `shape`.
struct Expand {
  static constexpr OpTraits kTraits{
      .name = "Expand", .required_inputs = 2, .reads = Reads::kElements, .shape_operands = 0b10};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;
};

/// How a Transpose, Slice or Expand reads its first operand, given its shape operands' values and its output's shape.
/// Drivers need one strided copy for all three.
StridedRead StridedReadOf(const Op& op, Operands in, const Shape& output);

/// (x, repeats) -> x repeated so many times along each axis.
struct Tile {
  static constexpr OpTraits kTraits{
      .name = "Tile", .required_inputs = 2, .reads = Reads::kElements, .shape_operands = 0b10};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;
};

/// (x...) -> all of them, one after another along `axis`.
struct Concat {
  static constexpr OpTraits kTraits{.name = "Concat", .most_inputs = kAnyNumber, .reads = Reads::kElements};
  void Fields(auto& field) { field("axis", axis); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  int64_t axis = 0;
};

/// Reflect mirrors about the edge element, and Symmetric about the edge itself, repeating that element.
TRIGA_NAMED_ENUM(PadMode, kConstant, kEdge, kReflect, kSymmetric, kWrap)

/// (x, pads, value?) -> x with cells added. `pads` has the count before each axis, then the count after each; a
/// negative one crops. `value` has one element, stored as those of x are; if omitted it is the real number 0.
struct Pad {
  static constexpr OpTraits kTraits{
      .name = "Pad", .required_inputs = 2, .most_inputs = 3, .reads = Reads::kElements, .shape_operands = 0b10};
  void Fields(auto& field) { field("mode", mode); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  PadMode mode = PadMode::kConstant;
};

}  // namespace triga
