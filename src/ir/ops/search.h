#pragma once

#include "ir/op.h"

// Operators whose number of results depends on the data.
namespace triga {

/// (x) -> int64 [rank, count]: the coordinates of the elements that are not zero, in order.
struct NonZero {
  static constexpr OpTraits kTraits{.name = "NonZero"};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, DynamicContext& context) const;
};

/// (boxes [B, n, 4], scores [B, classes, n], most_per_class?, overlap_threshold?, score_threshold?) -> int64
/// [count, 3]: the batch, class and box of each survivor, best first within a class, as in ONNX.
struct NonMaxSuppression {
  static constexpr OpTraits kTraits{.name = "NonMaxSuppression", .required_inputs = 2, .most_inputs = 5};
  void Fields(auto& field) { field("centered", centered); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, DynamicContext& context) const;

  bool centered = false;  ///< Whether a box is a centre and a size, or two corners.
};

/// (x) -> the distinct slices of x along `axis`, and as int64 vectors: where each first occurs, which of them each
/// slice is, and how often each occurs.
struct Unique {
  static constexpr OpTraits kTraits{.name = "Unique", .most_outputs = 4};
  void Fields(auto& field) {
    field("axis", axis);
    field("sorted", sorted);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, DynamicContext& context) const;

  int64_t axis = 0;
  bool sorted = true;  ///< Otherwise in order of first occurrence.
};

}  // namespace triga
