#include <algorithm>

#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"
#include "ir/ops/reshaping.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// The functions that kernels have in their epilogues.
bool IsActivation(FunctionKind kind) {
  using enum FunctionKind;
  return kind == kClamp || kind == kLeakyRelu || kind == kElu || kind == kHardSigmoid || kind == kHardSwish ||
         kind == kSigmoid || kind == kTanh || kind == kSilu || kind == kGelu || kind == kGeluTanh;
}

// The one function that does `first` and then `second`.
std::optional<Function> Composed(const Function& first, const Function& second) {
  if (first.identity()) return second;
  const auto is_range = [](const Function& f) { return f.kind == FunctionKind::kClamp && f.alpha <= f.beta; };
  if (!is_range(first) || !is_range(second)) return {};
  return Function::Clamp(std::clamp(first.alpha, second.alpha, second.beta),
                         std::clamp(first.beta, second.alpha, second.beta));
}

template <class T>
std::optional<Op> EndingWith(T attributes, Function T::* last, const Function& function) {
  const std::optional<Function> composed = Composed(attributes.*last, function);
  if (!composed) return {};
  attributes.*last = *composed;
  return attributes;
}

std::optional<Op> EndingWith(const Op& op, const Function& function) {
  if (op.Is<Conv>()) return EndingWith(*op.As<Conv>(), &Conv::activation, function);
  if (op.Is<ConvTranspose>()) return EndingWith(*op.As<ConvTranspose>(), &ConvTranspose::activation, function);
  if (op.Is<MatMul>()) return EndingWith(*op.As<MatMul>(), &MatMul::activation, function);
  if (op.Is<Binary>()) return EndingWith(*op.As<Binary>(), &Binary::activation, function);
  if (op.Is<Unary>()) return EndingWith(*op.As<Unary>(), &Unary::function, function);
  return {};
}

}  // namespace

bool FuseActivation(Rewriter& rewriter, const Node& node) {
  const Unary* unary = node.op.As<Unary>();
  if (!unary || !IsActivation(unary->function.kind) || !rewriter.ReadOnce(node.inputs[0])) return false;
  const Tensor& input = rewriter[node.inputs[0]];
  // Rounding before a clamp changes nothing if the same rounding follows it.
  const bool exact = input.quantization ? unary->function.kind == FunctionKind::kClamp : input.dtype == DType::kFloat32;
  const Node* producer = rewriter.Producer(node.inputs[0]);
  if (!producer || !exact || !SameStorage(input, rewriter[node.outputs[0]])) return false;

  // GPT-2 flattens the tokens for each product, and restores them before the activation.
  const Node* reshape = IsReshaping(producer->op) && rewriter.ReadOnce(producer->inputs[0]) ? producer : nullptr;
  if (reshape) producer = rewriter.Producer(reshape->inputs[0]);
  const std::optional<Op> fused = producer ? EndingWith(producer->op, unary->function) : std::nullopt;
  if (!fused) return false;
  if (!reshape) return rewriter.Become(*fused, producer->inputs, producer);
  std::vector<TensorId> operands = reshape->inputs;
  operands[0] = rewriter.AddFor({producer, &node}, *fused, producer->inputs, operands[0]);
  return rewriter.Forward(rewriter.AddFor({reshape}, reshape->op, operands));
}

}  // namespace triga::passes
