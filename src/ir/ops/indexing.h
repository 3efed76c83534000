#pragma once

#include "base/named_enum.h"
#include "ir/op.h"

// Operators that copy elements by index, with the meanings of their ONNX namesakes. A negative index counts from the
// end, and one out of range is an error.
namespace triga {

/// (x, indices) -> the slices of x along `axis`. The first `batch_axes` axes of both are paired, not crossed.
struct Gather {
  static constexpr OpTraits kTraits{.name = "Gather", .required_inputs = 2, .reads = Reads::kElements};
  void Fields(auto& field) {
    field("axis", axis);
    field("batch_axes", batch_axes);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  int64_t axis = 0;
  int64_t batch_axes = 0;
};

/// (x, indices) -> for each index, the element of x at the same place but for `axis`.
struct GatherElements {
  static constexpr OpTraits kTraits{.name = "GatherElements", .required_inputs = 2, .reads = Reads::kElements};
  void Fields(auto& field) { field("axis", axis); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  int64_t axis = 0;
};

/// (x, indices [..., n]) -> the slices of x that each tuple of n indices names.
struct GatherND {
  static constexpr OpTraits kTraits{.name = "GatherND", .required_inputs = 2, .reads = Reads::kElements};
  void Fields(auto& field) { field("batch_axes", batch_axes); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  int64_t batch_axes = 0;
};

TRIGA_NAMED_ENUM(ScatterUpdate, kReplace, kAdd, kMul, kMin, kMax)

/// (x, indices, updates) -> x with the updates put where GatherElements would read.
struct ScatterElements {
  static constexpr OpTraits kTraits{.name = "ScatterElements", .required_inputs = 3};
  void Fields(auto& field) {
    field("axis", axis);
    field("update", update);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  int64_t axis = 0;
  ScatterUpdate update = ScatterUpdate::kReplace;
};

/// (x, indices, updates) -> x with the updates put where GatherND would read.
struct ScatterND {
  static constexpr OpTraits kTraits{.name = "ScatterND", .required_inputs = 3};
  void Fields(auto& field) { field("update", update); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  ScatterUpdate update = ScatterUpdate::kReplace;
};

}  // namespace triga
