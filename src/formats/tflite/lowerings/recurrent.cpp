#include "ir/ops/recurrent.h"

#include <array>

#include "formats/tflite/lowerings/weights.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalization.h"

// Layers that keep a state between runs. Quantized ones are computed on real numbers.
namespace triga::tflite {
namespace {

/// An LSTM with a projection or normalization is written out step by step.
constexpr int64_t kMostUnrolledSteps = 1024;

Expr Dense(Expr x, Expr weights, Expr bias = {}) { return Apply(MatMul{.transpose_b = true}, {x, weights, bias}); }

Expr Clipped(Expr x, float limit) { return limit > 0 ? x.Map(Function::Clamp(-limit, limit)) : x; }

Expr OptionalReals(const Call& call, size_t input) {
  return call.Has(input) && call[input].shape().elements() != 0 ? DeclaredReals(call, input) : Expr();
}

/// Turns [N, T, C] into [T, N, C] and back, unless time comes first anyway.
Expr InOrder(Expr x, bool time_major) { return time_major ? x : x.Transposed({1, 0, 2}); }

/// A state as [N, length], for the N of `sequence`.
Expr ReadState(const Call& call, size_t input, Expr sequence) {
  return RealValues(call[input]).Reshaped({sequence.Length(1), -1});
}

void WriteState(const Call& call, size_t input, Expr value) {
  Scope& scope = call.scope();
  const int32_t tensor = call.TensorOf(input);
  if (!scope.Declared(tensor).variable) return;
  const Expr stored = scope.Stored(value.Reshaped(call[input].Lengths()), tensor);
  scope.variables().Assign(scope.VariableOf(tensor), stored);
}

/// Where the inputs of one direction begin. Each group lists its gates in the order of Gate.
struct LstmInputs {
  size_t weights = 1;  ///< Four for x, four for h, three peepholes, four biases, and the projection with its bias.
  size_t states = 18;  ///< h, then c.
  bool reverse = false;
};

class Lstm {
 public:
  Lstm(const Call& call, const LstmOptions& options, const LstmInputs& inputs = {})
      : call_(call),
        inputs_(inputs),
        activation_(call.Activation(options.activation)),
        cell_clip_(call.Get(options.cell_clip)),
        projection_clip_(call.Get(options.projection_clip)),
        projection_(OptionalReals(call, inputs.weights + 15)),
        projection_bias_(OptionalReals(call, inputs.weights + 16)) {
    constexpr size_t kNormalizedInputs = 24;
    for (size_t gate = 0; gate < gates_.size(); ++gate) {
      const auto read = [&](size_t offset) { return OptionalReals(call, inputs.weights + offset); };
      gates_[gate] = {read(gate), read(4 + gate), gate == kCell ? Expr() : read(8 + std::min<size_t>(gate, 2)),
                      read(11 + gate), call.op().inputs.size() == kNormalizedInputs ? read(19 + gate) : Expr()};
    }
    // With no input gate, it is one minus the forget gate, and so the sigmoid of the opposite.
    if (!gates_[kInput].of_x) {
      const auto opposite = [](Expr x) { return x ? -x : x; };
      const GateWeights& forget = gates_[kForget];
      gates_[kInput] = {-forget.of_x, -forget.of_h, opposite(forget.peephole), -forget.bias, forget.norm};
    }
  }

  /// Every h for x [T, N, C]. Keeps the last h and c.
  Expr Run(Expr x) const {
    const State first{ReadState(call_, inputs_.states, x), ReadState(call_, inputs_.states + 1, x)};
    const std::vector<Expr> results = projection_ || gates_[kForget].norm ? Unrolled(x, first) : Fused(x, first);
    WriteState(call_, inputs_.states, results[1]);
    WriteState(call_, inputs_.states + 1, results[2]);
    return results[0];
  }

 private:
  enum Gate : uint8_t { kInput, kForget, kCell, kOutput };
  struct GateWeights {
    Expr of_x, of_h, peephole, bias, norm;
  };
  struct State {
    Expr h, c;
  };

  std::vector<Expr> Fused(Expr x, const State& first) const {
    const auto joined = [&](Expr GateWeights::* member,
                            std::initializer_list<Gate> order = {kInput, kOutput, kForget, kCell}) {
      std::vector<Expr> parts;
      for (const Gate gate : order) parts.push_back(gates_[gate].*member);
      return Concatenate(parts, 0);
    };
    const Expr projected = Dense(x, joined(&GateWeights::of_x), joined(&GateWeights::bias));
    const Expr peepholes =
        gates_[kForget].peephole ? joined(&GateWeights::peephole, {kInput, kOutput, kForget}) : Expr();
    const Recurrent lstm{
        .reverse = inputs_.reverse, .cell_clip = cell_clip_, .candidate = activation_, .output = activation_};
    return Apply(lstm, {projected, joined(&GateWeights::of_h), first.h, first.c, {}, {}, peepholes}, 3);
  }

  Expr Sum(Gate gate, Expr x, const State& state) const {
    constexpr float kEpsilon = 1e-8f;
    const GateWeights& weights = gates_[gate];
    Expr sum = Dense(x, weights.of_x) + Dense(state.h, weights.of_h);
    if (weights.peephole) sum = sum + state.c * weights.peephole;
    return weights.norm ? Apply(Normalize{{-1}, kEpsilon}, {sum, weights.norm, weights.bias}) : sum + weights.bias;
  }

  State Step(Expr x, State state) const {
    const auto opening = [&](Gate gate) { return Sum(gate, x, state).Map(FunctionKind::kSigmoid); };
    const Expr kept = opening(kForget) * state.c;
    const Expr candidate = Activated(Sum(kCell, x, state), activation_);
    state.c = Clipped(kept + opening(kInput) * candidate, cell_clip_);
    const Expr h = opening(kOutput) * Activated(state.c, activation_);
    return {projection_ ? Clipped(Dense(h, projection_, projection_bias_), projection_clip_) : h, state.c};
  }

  std::vector<Expr> Unrolled(Expr x, State state) const {
    const int64_t steps = x.length(0);
    if (steps < 1 || steps > kMostUnrolledSteps) {
      Unsupported("with a projection or normalization, it needs a fixed length of 1 to {} steps", kMostUnrolledSteps);
    }
    std::vector<Expr> outputs(steps);
    for (int64_t turn = 0; turn < steps; ++turn) {
      const int64_t step = inputs_.reverse ? steps - 1 - turn : turn;
      state = Step(x.At(0, step), state);
      outputs[step] = state.h.Unsqueezed(0);
    }
    return {Concatenate(outputs, 0), state.h, state.c};
  }

  const Call& call_;
  LstmInputs inputs_;
  Function activation_;
  float cell_clip_;
  float projection_clip_;
  Expr projection_;
  Expr projection_bias_;
  std::array<GateWeights, 4> gates_;
};

Expr SingleLstmStep(const Call& call) {
  if (call.Get(option::kLstmIsBasic)) Unsupported("the basic kernel is not supported");
  return Lstm(call, option::kLstm).Run(call[0].Unsqueezed(0)).Squeezed(0);
}

Expr SequenceLstm(const Call& call) {
  if (call.Get(option::kSequenceLstmIsDiagonal)) Unsupported("diagonal recurrent weights are not supported");
  const bool time_major = call.Get(option::kSequenceLstmTimeMajor);
  return InOrder(Lstm(call, option::kSequenceLstm).Run(InOrder(call[0], time_major)), time_major);
}

std::vector<Expr> TwoWayLstm(const Call& call) {
  constexpr size_t kAuxiliaryInput = 39;
  if (call.Has(kAuxiliaryInput)) Unsupported("an auxiliary input is not supported");
  const bool time_major = call.Get(option::kTwoWayLstmTimeMajor);
  const Expr x = InOrder(call[0], time_major);
  std::vector<Expr> results;
  for (const LstmInputs inputs : {LstmInputs{1, 35}, LstmInputs{18, 37, true}}) {
    results.push_back(InOrder(Lstm(call, option::kTwoWayLstm, inputs).Run(x), time_major));
  }
  return call.Get(option::kTwoWayLstmMerges) ? std::vector{Concatenate(results, -1)} : results;
}

/// The inputs are x, its weights, those of the state, the bias and the state.
Expr Rnn(const Call& call, Expr x, const Choice& activation) {
  const Expr projected = Dense(x, DeclaredReals(call, 1), DeclaredReals(call, 3));
  const Recurrent rnn{.cell = Cell::kRnn, .candidate = call.Activation(activation)};
  const std::vector<Expr> results = Apply(rnn, {projected, DeclaredReals(call, 2), ReadState(call, 4, x)}, 2);
  WriteState(call, 4, results[1]);
  return results[0];
}

Expr SequenceRnn(const Call& call) {
  const bool time_major = call.Get(option::kSequenceRnnTimeMajor);
  return InOrder(Rnn(call, InOrder(call[0], time_major), option::kSequenceRnnActivation), time_major);
}

/// Each filter remembers its latest features, and weighs them over time. A unit is the sum of `rank` filters.
Expr Svdf(const Call& call) {
  const Expr over_time = DeclaredReals(call, 2);
  const Expr batch = call[0].Length(0);
  const Expr older = RealValues(call[4]).Reshaped({batch, over_time.Lengths()}).Sliced(2, 1, kToEnd);
  const Expr memory = Concatenate({older, Dense(call[0], DeclaredReals(call, 1)).Unsqueezed(2)}, 2);
  WriteState(call, 4, memory);
  const Expr terms = (memory * over_time).Reshaped({batch, -1, over_time.Length(1) * call.Get(option::kSvdfRank)});
  const Expr sums = terms.Reduced(ReduceKind::kSum, 2, /*keep_axes=*/false);
  return Activated(call.Has(3) ? sums + DeclaredReals(call, 3) : sums, call.Activation(option::kSvdfActivation));
}

constexpr Lowering kRecurrentLowerings[] = {
    {"LSTM", SingleLstmStep},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", SequenceLstm},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", TwoWayLstm},
    {"RNN", [](const Call& call) { return Rnn(call, call[0].Unsqueezed(0), option::kRnnActivation).Squeezed(0); }},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", SequenceRnn},
    {"SVDF", Svdf},
};

}  // namespace

std::span<const Lowering> RecurrentLowerings() { return kRecurrentLowerings; }

}  // namespace triga::tflite
