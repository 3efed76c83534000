#include "drivers/cpu/kernels/math.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

/// One vector's worth of each gate of a cell.
struct Gates {
  TRIGA_INLINE Floats FromInput(int gate) const { return Read(call.from_input + gate * call.size + index, lanes); }
  TRIGA_INLINE Floats FromState(int gate) const { return Read(call.from_state + gate * call.size + index, lanes); }
  TRIGA_INLINE Floats Sum(int gate) const { return FromInput(gate) + FromState(gate); }

  const CellCall& call;
  int64_t index;
  int64_t lanes;
};

void LstmCell(const CellCall& call) {
  enum { kInput, kOutput, kForget, kCandidate };
  const Clamper clamp(call.cell_bounds);
  ForVectors(call.size, [&](int64_t index, int64_t lanes) TRIGA_INLINE_LAMBDA {
    const Gates gates{call, index, lanes};
    const Floats kept = Sigmoid(gates.Sum(kForget)) * Read(call.cell + index, lanes);
    const Floats cell = clamp(hn::MulAdd(Sigmoid(gates.Sum(kInput)), Tanh(gates.Sum(kCandidate)), kept));
    Write(cell, call.cell + index, lanes);
    Write(Sigmoid(gates.Sum(kOutput)) * Tanh(cell), call.hidden + index, lanes);
  });
}

void GruCell(const CellCall& call) {
  enum { kUpdate, kReset, kCandidate };
  ForVectors(call.size, [&](int64_t index, int64_t lanes) TRIGA_INLINE_LAMBDA {
    const Gates gates{call, index, lanes};
    const Floats reset = Sigmoid(gates.Sum(kReset));
    const Floats candidate = Tanh(hn::MulAdd(reset, gates.FromState(kCandidate), gates.FromInput(kCandidate)));
    const Floats change = Read(call.hidden + index, lanes) - candidate;
    Write(hn::MulAdd(Sigmoid(gates.Sum(kUpdate)), change, candidate), call.hidden + index, lanes);
  });
}

}  // namespace

void AddCells(Kernels& kernels) {
  kernels.lstm_cell = LstmCell;
  kernels.gru_cell = GruCell;
}

}  // namespace triga::cpu::TRIGA_ISA
