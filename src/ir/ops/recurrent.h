#pragma once

#include "ir/ops/elementwise.h"

namespace triga {

/// The gates of each, in order: Rnn has one; Gru has update, reset, new; Lstm has input, output, forget, cell.
TRIGA_NAMED_ENUM(Cell, kRnn, kGru, kLstm)

/// One direction of a recurrent layer, with the equations of ONNX. The product of the inputs with their weights does
/// not recur, so it is a MatMul in front of this, over all steps at once.
///
/// (projected [T, N, gates * H], weights [gates * H, H], h0 [N, H]?, c0 [N, H]?, lengths [N]?, new_bias [H]?,
///  peepholes [3 * H]?) -> every h [T, N, H], the last h [N, H], and for Lstm the last c [N, H].
///
/// `projected` includes all biases but the recurrent one of Gru's new gate, which is `new_bias`. Omitted states are
/// zero. Past a sequence's length its outputs are zero and its state stands still.
struct Recurrent {
  enum Input : uint8_t { kProjected, kWeights, kInitialHidden, kInitialCell, kLengths, kNewBias, kPeepholes };

  static constexpr OpTraits kTraits{.name = "Recurrent", .required_inputs = 2, .most_inputs = 7, .most_outputs = 3};
  void Fields(auto& field) {
    field("cell", cell);
    field("reverse", reverse);
    field("reset_after_product", reset_after_product);
    field("couple_input_and_forget", couple_input_and_forget);
    field("gate_clip", gate_clip);
    field("cell_clip", cell_clip);
    field.Nested("gate", gate);
    field.Nested("candidate", candidate);
    field.Nested("output", output);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  int gates() const { return cell == Cell::kLstm ? 4 : cell == Cell::kGru ? 3 : 1; }

  Cell cell = Cell::kLstm;
  bool reverse = false;
  bool reset_after_product = false;  ///< Gru's linear_before_reset.
  bool couple_input_and_forget = false;
  float gate_clip = 0;  ///< Bounds what enters each gate's function; 0 for none.
  float cell_clip = 0;  ///< Bounds Lstm's c; 0 for none.
  Function gate = {FunctionKind::kSigmoid};
  Function candidate = {FunctionKind::kTanh};  ///< Also the one function of Rnn.
  Function output = {FunctionKind::kTanh};
};

}  // namespace triga
