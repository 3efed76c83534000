#pragma once

#include <unordered_map>

#include "base/function_ref.h"
#include "ir/expression.h"

// Building If and Loop nodes from code that reads the tensors around them as freely as ONNX's subgraphs do.
namespace triga::onnx {

using Exprs = std::vector<Expr>;

/// The graph of a branch or a loop, while it is being built.
class Body {
 public:
  explicit Body(Builder& outer) : builder_(graph_) { builder_.SetOrigins(outer.origins()); }
  Body(const Body&) = delete;

  Builder& builder() { return builder_; }
  Expr Input(DType dtype, const Shape& shape) { return {builder_, builder_.Input("", dtype, shape)}; }

  /// A tensor of the enclosing graph as this one sees it: a copy of a constant, or else a further input.
  Expr Capture(Expr outer);
  /// The outer tensors that became inputs.
  const Exprs& captured() const { return captured_; }

  /// Ends the graph. Its inputs are its own, then `captured`, which includes all that it did capture.
  std::shared_ptr<const Graph> Finish(const Exprs& outputs, const Exprs& captured);

 private:
  Graph graph_;
  Builder builder_;
  Exprs captured_;
  std::unordered_map<TensorId, Expr> inner_;
};

/// Builds a branch and returns its outputs.
using Branch = FunctionRef<Exprs(Body&)>;
Exprs BuildIf(Expr condition, Branch then_branch, Branch else_branch);

/// Builds (turn, condition, carried...) -> (condition, carried..., stacked...). It is called again, with less known of
/// their shapes, if it changes the shapes of carried values.
using LoopTurn = FunctionRef<Exprs(Body&, const Exprs& inputs)>;
/// Returns the last carried values, then the stacked ones. One of `most_turns` and `condition` may be omitted.
Exprs BuildLoop(Expr most_turns, Expr condition, const Exprs& carried, LoopTurn turn);

/// The same for a loop over the first axis of `scanned`, with the turn (carried..., slices...) -> (carried...,
/// stacked...).
Exprs BuildScan(const Exprs& carried, const Exprs& scanned, LoopTurn turn);

/// `first` followed by `second`.
Exprs Joined(Exprs first, const Exprs& second);

}  // namespace triga::onnx
