#include <algorithm>
#include <cmath>

#include "ir/ops/convolution.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "passes/axes.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// A Pad with a constant value on the spatial axes of a window's input, perhaps with a Transpose in between.
struct SpatialPad {
  TensorId source = kNone;
  const Node* transpose = nullptr;
  Ints before;
  Ints after;
  float value = 0;
};

std::optional<SpatialPad> MatchSpatialPad(const Rewriter& rewriter, TensorId id, int rank) {
  const Node* transpose = rewriter.Producer<Transpose>(id);
  const Node* pad = rewriter.Producer<Pad>(transpose ? transpose->inputs[0] : id);
  if (!pad || pad->op.As<Pad>()->mode != PadMode::kConstant) return {};
  const std::optional<Ints> pads = ConstantInts(rewriter, pad->inputs[1]);
  const Ints order = transpose ? PermutationOf(rewriter.graph(), *transpose) : AllAxes(rank);
  if (!pads || std::ssize(*pads) != 2 * rank || std::ssize(order) != rank) return {};
  const Ints before = Permuted(*pads, order);
  const Ints after = Permuted(Ints(pads->begin() + rank, pads->end()), order);
  const auto is_usable = [](int64_t cells) { return cells >= 0 && cells < (1 << 16); };
  if (!std::all_of(pads->begin(), pads->end(), is_usable)) return {};
  if (before.front() + after.front() + before.back() + after.back() != 0) return {};

  SpatialPad result{
      pad->inputs[0], transpose, {before.begin() + 1, before.end() - 1}, {after.begin() + 1, after.end() - 1}};
  if (pad->input(2) != kNone) {
    if (!rewriter.IsConstant(pad->inputs[2]) || IsQuantizedPerAxis(rewriter[id])) return {};
    TensorView value = rewriter[pad->inputs[2]].view();
    value.quantization = rewriter[id].quantization.get();
    result.value = ToFloats(value)[0];
  }
  return result;
}

bool IsNeverNegative(const Rewriter& rewriter, TensorId id) {
  const Node* node = rewriter.Producer(id);
  if (!node) return false;
  const Function function = node->op.Is<Unary>()    ? node->op.As<Unary>()->function
                            : node->op.Is<Conv>()   ? node->op.As<Conv>()->activation
                            : node->op.Is<Binary>() ? node->op.As<Binary>()->activation
                                                    : Function{};
  return function.kind == FunctionKind::kClamp && function.alpha >= 0 && function.beta >= 0;
}

Window Padded(Window window, const SpatialPad& pad) {
  for (int axis = 0; axis < window.rank(); ++axis) {
    window.pads_before[axis] += pad.before[axis];
    window.pads_after[axis] += pad.after[axis];
  }
  return window;
}

std::optional<Op> PaddedPool(const Rewriter& rewriter, const Pool& pool, const SpatialPad& pad) {
  const Window window = Padded(pool.window, pad);
  bool had_padding = false;
  for (int axis = 0; axis < window.rank(); ++axis) {
    // Every window must still cover a cell of the input.
    if (std::max(window.pads_before[axis], window.pads_after[axis]) >= window.kernel[axis]) return {};
    if (window.dilations[axis] != 1 || window.ceil_mode) return {};
    had_padding |= pool.window.pads_before[axis] + pool.window.pads_after[axis] != 0;
  }
  if (pool.kind == PoolKind::kMax) {
    const bool never_wins = pad.value == -INFINITY || (pad.value <= 0 && IsNeverNegative(rewriter, pad.source));
    return never_wins ? std::optional<Op>(Pool{PoolKind::kMax, window}) : std::nullopt;
  }
  if (pad.value != 0 || (pool.kind == PoolKind::kAverage && had_padding)) return {};
  return Pool{PoolKind::kPaddedAverage, window};
}

}  // namespace

bool FusePadding(Rewriter& rewriter, const Node& node) {
  const Conv* conv = node.op.As<Conv>();
  const Pool* pool = node.op.As<Pool>();
  if ((!conv && !pool) || node.outputs.size() != 1) return false;
  const Window& window = conv ? conv->window : pool->window;
  const std::optional<SpatialPad> pad = MatchSpatialPad(rewriter, node.inputs[0], window.rank() + 2);
  if (!pad || window.padding != Padding::kExplicit || (conv && (pad->value != 0 || window.ceil_mode))) return false;
  const std::optional<Op> op =
      conv ? Op(Conv{Padded(window, *pad), conv->groups, conv->activation}) : PaddedPool(rewriter, *pool, *pad);
  if (!op) return false;
  std::vector<TensorId> inputs = node.inputs;
  inputs[0] = pad->transpose ? rewriter.Add(pad->transpose->op, {pad->source}) : pad->source;
  return rewriter.Become(*op, inputs);
}

}  // namespace triga::passes
