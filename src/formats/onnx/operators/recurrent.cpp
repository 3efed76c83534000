#include "ir/ops/recurrent.h"

#include "base/letter_case.h"
#include "formats/onnx/operators.h"
#include "ir/ops/matmul.h"

namespace triga::onnx {
namespace {

enum Input : uint8_t { kX, kInputWeights, kRecurrentWeights, kBias, kLengths, kHidden, kCell, kPeepholes };

/// The node's activations, for all its directions. Each takes as many of the alphas and betas as it needs.
std::vector<Function> ActivationsOf(const Call& call) {
  if (!call.Has("activations")) return {};
  std::vector<float> alphas = call.FloatsOf("activation_alpha");
  std::vector<float> betas = call.FloatsOf("activation_beta");
  const auto take = [](std::vector<float>& values, float otherwise) {
    if (values.empty()) return otherwise;
    const float first = values.front();
    values.erase(values.begin());
    return first;
  };
  const auto parse = [&](const std::string& name) -> Function {
    if (name == "sigmoid") return {FunctionKind::kSigmoid};
    if (name == "tanh") return {FunctionKind::kTanh};
    if (name == "relu") return Function::Relu();
    if (name == "softplus") return {FunctionKind::kSoftplus};
    if (name == "leakyrelu") return {FunctionKind::kLeakyRelu, take(alphas, 0.01f)};
    if (name == "elu") return {FunctionKind::kElu, take(alphas, 1)};
    if (name == "hardsigmoid") return {FunctionKind::kHardSigmoid, take(alphas, 0.2f), take(betas, 0.5f)};
    if (name == "affine" && take(alphas, 1) == 1 && take(betas, 0) == 0) return {};
    Unsupported("the activation \"{}\" is not supported", name);
  };
  std::vector<Function> functions;
  for (const std::string_view name : call.Attribute("activations", AttributeKind::kStrings).strings) {
    functions.push_back(parse(LowerCase(name)));
  }
  return functions;
}

Recurrent OneDirection(const Call& call, Cell cell, size_t direction) {
  Recurrent op{.cell = cell,
               .reverse = direction == 1 || call.String("direction", "") == "reverse",
               .reset_after_product = call.Flag("linear_before_reset"),
               .couple_input_and_forget = call.Flag("input_forget"),
               .gate_clip = call.Float("clip", 0)};
  const std::vector<Function> activations = ActivationsOf(call);
  if (activations.empty()) return op;
  std::vector<Function*> slots = {&op.candidate};
  if (cell != Cell::kRnn) slots.insert(slots.begin(), &op.gate);
  if (cell == Cell::kLstm) slots.push_back(&op.output);
  if (activations.size() < (direction + 1) * slots.size()) InvalidModel("it names too few activations");
  for (size_t index = 0; index < slots.size(); ++index) *slots[index] = activations[direction * slots.size() + index];
  return op;
}

/// Every hidden state, then the last states, of one direction. `x` has time as its first axis.
Exprs RunDirection(const Call& call, Cell cell, Expr x, int64_t direction) {
  const auto part = [&](Input input, int64_t axis = 0) {
    return call.Optional(input) ? call[input].At(axis, direction) : Expr();
  };
  Expr bias;
  Expr new_bias;
  if (const Expr both = part(kBias)) {
    const Expr gates = call[kRecurrentWeights].Length(1);
    Expr recurrent = both.Sliced(0, gates, kToEnd);
    if (cell == Cell::kGru) {
      const Expr hidden = call[kRecurrentWeights].Length(2);
      new_bias = recurrent.Sliced(0, hidden * 2, kToEnd);
      recurrent = Concatenate({recurrent.Sliced(0, 0, hidden * 2), both.Filled(hidden, 0)}, 0);
    }
    bias = both.Sliced(0, 0, gates) + recurrent;
  }
  const Expr projected = Apply(MatMul{.transpose_b = true}, {x, part(kInputWeights), bias});
  const int64_t state_axis = call.Flag("layout") ? 1 : 0;
  return Apply(OneDirection(call, cell, direction),
               {projected, part(kRecurrentWeights), part(kHidden, state_axis), part(kCell, state_axis),
                call.Optional(kLengths), new_bias, part(kPeepholes)},
               cell == Cell::kLstm ? 3 : 2);
}

template <Cell kKind>
Values ImportRecurrent(const Call& call) {
  const int directions = call.Choice<int>("direction", {{"forward", 1}, {"reverse", 1}, {"bidirectional", 2}});
  const bool batch_first = call.Flag("layout");
  RequireRank(call[kX], 3, "the input");
  const Expr x = batch_first ? call[kX].Transposed({1, 0, 2}) : call[kX];
  std::vector<Exprs> runs;
  for (int direction = 0; direction < directions; ++direction) runs.push_back(RunDirection(call, kKind, x, direction));

  Values results(runs[0].size());
  for (size_t output = 0; output < results.size(); ++output) {
    if (!call.Wants(output)) continue;
    const int64_t axis = output == 0 ? 1 : 0;
    Exprs parts;
    for (const Exprs& run : runs) parts.push_back(run[output].Unsqueezed(axis));
    const Expr joined = Concatenate(parts, axis);
    results[output] = batch_first ? joined.Moved(axis + 1, 0) : joined;
  }
  return results;
}

constexpr std::string_view kLimit =
    "No ThresholdedRelu, ScaledTanh or Softsign activation; Affine only as the identity";

constexpr Operator kRecurrentOperators[] = {
    {"GRU", ImportRecurrent<Cell::kGru>, Precision::kFloat32, kLimit},
    {"LSTM", ImportRecurrent<Cell::kLstm>, Precision::kFloat32, kLimit},
    {"RNN", ImportRecurrent<Cell::kRnn>, Precision::kFloat32, kLimit},
};

}  // namespace

Family RecurrentOperators() { return {"Recurrent layers", kRecurrentOperators}; }

}  // namespace triga::onnx
