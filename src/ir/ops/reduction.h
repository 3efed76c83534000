#pragma once

#include "base/named_enum.h"
#include "ir/op.h"

namespace triga {

TRIGA_NAMED_ENUM(ReduceKind, kSum, kMean, kMax, kMin, kProduct)

/// (x, axes?) -> x reduced over `axes`: over all if omitted, over none if empty. No elements give the kind's identity.
struct Reduce {
  static constexpr OpTraits kTraits{.name = "Reduce", .most_inputs = 2, .shape_operands = 0b10};
  void Fields(auto& field) {
    field("kind", kind);
    field("keep_axes", keep_axes);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  ReduceKind kind = ReduceKind::kSum;
  bool keep_axes = true;
};

/// (x) -> the int64 index along `axis` of the first largest or smallest element, or of the last.
struct ArgExtreme {
  static constexpr OpTraits kTraits{.name = "ArgExtreme"};
  void Fields(auto& field) {
    field("axis", axis);
    field("largest", largest);
    field("last", last);
    field("keep_axis", keep_axis);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  int64_t axis = 0;
  bool largest = true;
  bool last = false;
  bool keep_axis = true;
};

/// (x, axis) -> running sums or products along `axis`. An exclusive one leaves out the element itself.
struct Accumulate {
  static constexpr OpTraits kTraits{.name = "Accumulate", .required_inputs = 2};
  void Fields(auto& field) {
    field("kind", kind);
    field("exclusive", exclusive);
    field("reverse", reverse);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  ReduceKind kind = ReduceKind::kSum;  ///< Sum or Product.
  bool exclusive = false;
  bool reverse = false;
};

/// (x, k) -> the k largest or smallest values along `axis`, sorted, and their int64 indices. Ties keep their order.
struct TopK {
  static constexpr OpTraits kTraits{.name = "TopK", .required_inputs = 2, .most_outputs = 2, .shape_operands = 0b10};
  void Fields(auto& field) {
    field("axis", axis);
    field("largest", largest);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  int64_t axis = -1;
  bool largest = true;
};

}  // namespace triga
