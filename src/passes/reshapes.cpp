#include "passes/reshapes.h"

#include <algorithm>

#include "ir/ops/reshaping.h"
#include "passes/axes.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// How far to look back past reshapes that could not be merged with each other.
constexpr size_t kLongestChain = 3;

// Makes the current node one Reshape of `source` with a constant target, or nothing at all.
bool ReshapeDirectly(Rewriter& rewriter, const Node& node, TensorId source, bool needs_new_target) {
  const TensorId output = node.outputs[0];
  if (rewriter.lengths().Same(source, output)) return rewriter.Forward(source);
  if (!needs_new_target || !rewriter[output].shape.ranked()) return false;
  const std::optional<Ints> target =
      ConstantTarget(rewriter.lengths().Of(source), rewriter.lengths().Of(output), InferredAxis(rewriter, node));
  if (!target) return false;
  const bool merges = source != node.inputs[0] && rewriter.ReadOnce(node.inputs[0]);
  return rewriter.Become(Reshape{.zero_copies = Contains(*target, 0)}, {source, rewriter.Vector(*target)},
                         merges ? rewriter.Producer(node.inputs[0]) : nullptr);
}

}  // namespace

std::optional<int64_t> InferredAxis(Rewriter& rewriter, const Node& node) {
  if (!node.op.Is<Reshape>()) return {};
  const PartialLengths target = rewriter.lengths().Values(node.inputs[1]);
  const auto found = std::find(target.begin(), target.end(), Length{-1});
  if (found == target.end()) return {};
  return found - target.begin();
}

std::optional<Ints> ConstantTarget(const SymbolicShape& from, const SymbolicShape& to,
                                   std::optional<int64_t> inferred_axis) {
  Ints target;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis].Is(0)) return {};
    target.push_back(to[axis].known() ? to[axis].factor : axis < from.size() && from[axis] == to[axis] ? 0 : -1);
  }
  const auto inferred = std::count(target.begin(), target.end(), -1);
  const bool as_in_model = inferred_axis && target[*inferred_axis] == -1;
  if (inferred > 1 || (inferred == 1 && Contains(target, 0) && !as_in_model)) return {};
  return target;
}

bool SimplifyReshape(Rewriter& rewriter, const Node& node) {
  if (!IsReshaping(node.op) || IsQuantizedPerAxis(rewriter[node.inputs[0]])) return false;
  const Reshape* reshape = node.op.As<Reshape>();
  std::vector<TensorId> chain = {node.inputs[0]};
  while (chain.size() <= kLongestChain) {
    const Node* before = rewriter.Producer(chain.back());
    if (!before || !IsReshaping(before->op)) break;
    chain.push_back(before->inputs[0]);
  }
  for (; chain.size() > 1; chain.pop_back()) {
    if (ReshapeDirectly(rewriter, node, chain.back(), true)) return true;
    if (reshape && !reshape->zero_copies) return rewriter.Become(node.op, {chain.back(), node.inputs[1]});
  }
  return ReshapeDirectly(rewriter, node, node.inputs[0], reshape && !rewriter.IsConstant(node.inputs[1]));
}

}  // namespace triga::passes
