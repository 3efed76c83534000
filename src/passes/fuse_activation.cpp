#include <algorithm>

#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"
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
  const Node* producer = rewriter.Producer(node.inputs[0]);
  const Tensor& input = rewriter[node.inputs[0]];
  // Rounding before a clamp changes nothing if the same rounding follows it.
  const bool exact = input.quantization ? unary->function.kind == FunctionKind::kClamp : input.dtype == DType::kFloat32;
  if (!producer || !exact || !SameStorage(input, rewriter[node.outputs[0]])) return false;
  const std::optional<Op> fused = EndingWith(producer->op, unary->function);
  return fused && rewriter.Become(*fused, producer->inputs, producer);
}

}  // namespace triga::passes
