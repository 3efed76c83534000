#pragma once

#include "ir/op.h"

namespace triga {

/// (condition, x...) -> the outputs of one branch. Both branches take all of x.
struct If {
  static constexpr OpTraits kTraits{
      .name = "If", .most_inputs = kAnyNumber, .most_outputs = kAnyNumber, .reads = Reads::kStorage};
  void Fields(auto& field) {
    field("then", then_branch);
    field("else", else_branch);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, DynamicContext& context) const;

  std::shared_ptr<const Graph> then_branch;
  std::shared_ptr<const Graph> else_branch;
};

/// (most_turns?, condition?, carried..., fixed...) -> (carried..., stacked...)
///
/// The body is (turn, condition, carried..., fixed...) -> (condition, carried..., stacked...), with `turn` an int64
/// scalar. It runs while the condition holds, most_turns times at most. If the node's condition is omitted, the body's
/// is ignored. Carried values may change shape. The values of each stacked output are joined along a new first axis.
struct Loop {
  /// Among the inputs of the node, and of the body.
  static constexpr size_t kFirstCarried = 2;

  static constexpr OpTraits kTraits{.name = "Loop",
                                    .required_inputs = 0,
                                    .most_inputs = kAnyNumber,
                                    .most_outputs = kAnyNumber,
                                    .reads = Reads::kStorage};
  void Fields(auto& field) {
    field("body", body);
    field("carried", carried);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, DynamicContext& context) const;

  std::shared_ptr<const Graph> body;
  int64_t carried = 0;
};

}  // namespace triga
