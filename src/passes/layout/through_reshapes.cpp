#include <algorithm>

#include "ir/ops/conversion.h"
#include "ir/ops/indexing.h"
#include "ir/ops/movement.h"
#include "ir/ops/reshaping.h"
#include "passes/axes.h"
#include "passes/layout/through.h"
#include "passes/reshapes.h"
#include "passes/transposes.h"

namespace triga::passes {
namespace {

// Neighbouring axes of a Reshape's input, and the axes of its output that hold the same elements.
struct Group {
  Ints from;
  Ints to;
};

// Axes of length 1 can go anywhere, so groups leave them out.
Ints LongAxes(const SymbolicShape& shape, Ints axes) {
  std::erase_if(axes, [&](int64_t axis) { return shape[axis].Is(1); });
  return axes;
}

// The smallest groups that can be proven. Where lengths cannot be compared, the last group takes all that is left.
std::vector<Group> GroupAxes(const SymbolicShape& from, const SymbolicShape& to) {
  const Ints inputs = LongAxes(from, AllAxes(std::ssize(from)));
  const Ints outputs = LongAxes(to, AllAxes(std::ssize(to)));
  auto input = inputs.begin();
  auto output = outputs.begin();
  std::vector<Group> groups;
  std::optional<Length> taken = Length{1};
  std::optional<Length> given = Length{1};
  while (input != inputs.end() || output != outputs.end()) {
    if (groups.empty() || (taken && taken == given && input != inputs.end() && output != outputs.end())) {
      groups.emplace_back();
      taken = given = Length{1};
    }
    if (input != inputs.end() && (output == outputs.end() || Quotient(given, taken))) {
      taken = Product(taken, from[*input]);
      groups.back().from.push_back(*input++);
    } else {
      given = Product(given, to[*output]);
      groups.back().to.push_back(*output++);
    }
  }
  return groups;
}

// Given the long axes of one side of a Reshape in some order, the matching order of all axes of its other side, which
// has shape `other`. Nothing if the order tears a group apart.
std::optional<Ints> MatchingOrder(const std::vector<Group>& groups, const Ints& order, Ints Group::* side,
                                  Ints Group::* other_side, const SymbolicShape& other) {
  Ints long_axes;
  for (auto next = order.begin(); next != order.end();) {
    const auto comes_next = [&](const Group& group) {
      const Ints& axes = group.*side;
      return !axes.empty() && std::ssize(axes) <= order.end() - next && std::equal(axes.begin(), axes.end(), next);
    };
    const auto group = std::find_if(groups.begin(), groups.end(), comes_next);
    if (group == groups.end()) return {};
    long_axes.insert(long_axes.end(), ((*group).*other_side).begin(), ((*group).*other_side).end());
    next += std::ssize((*group).*side);
  }
  Ints result = AllAxes(std::ssize(other));
  const Ints places = LongAxes(other, result);
  if (places.size() != long_axes.size()) return {};
  for (size_t index = 0; index < places.size(); ++index) result[places[index]] = long_axes[index];
  return result;
}

// The Reshape of `node`, between tensors that have their axes in other orders.
struct Reordered {
  Ints from_order;
  Ints to_order;
};

// Whether element `axis` of the node's own target still means the same in another place.
bool CanReuseTarget(Rewriter& rewriter, const Node& node, int64_t axis) {
  const Reshape* reshape = node.op.As<Reshape>();
  if (!reshape) return false;
  const PartialLengths values = rewriter.lengths().Values(node.inputs[1]);
  return !reshape->zero_copies || (axis < std::ssize(values) && values[axis] && !values[axis]->Is(0));
}

std::optional<TensorId> AddReshape(Rewriter& rewriter, const Node& node, const Reordered& orders) {
  const SymbolicShape from = Permuted(rewriter.lengths().Of(node.inputs[0]), orders.from_order);
  const SymbolicShape to = Permuted(rewriter.lengths().Of(node.outputs[0]), orders.to_order);
  std::optional<int64_t> inferred = InferredAxis(rewriter, node);
  if (inferred) inferred = Inverse(orders.to_order)[*inferred];
  const std::optional<Ints> constant = ConstantTarget(from, to, inferred);
  const auto source_axis = [&](const Length& length) {
    return std::find(from.begin(), from.end(), length) - from.begin();
  };
  for (size_t axis = 0; axis < to.size() && !constant; ++axis) {
    const bool found = to[axis].known() || source_axis(to[axis]) < std::ssize(from);
    if (!found && !CanReuseTarget(rewriter, node, orders.to_order[axis])) return {};
  }

  const TensorId source = Transposed(rewriter, node.inputs[0], orders.from_order);
  if (constant)
    return rewriter.Add(Reshape{.zero_copies = Contains(*constant, 0)}, {source, rewriter.Vector(*constant)});
  const TensorId source_shape = rewriter.Add(ShapeOf{}, {source});
  std::vector<TensorId> lengths;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis].known()) {
      lengths.push_back(rewriter.Vector({to[axis].factor}));
    } else if (const int64_t same = source_axis(to[axis]); same < std::ssize(from)) {
      lengths.push_back(rewriter.Add(Gather{}, {source_shape, rewriter.Vector({same})}));
    } else {
      const TensorId target = rewriter.Add(Cast{DType::kInt64}, {node.inputs[1]});
      lengths.push_back(rewriter.Add(Gather{}, {target, rewriter.Vector({orders.to_order[axis]})}));
    }
  }
  return rewriter.Add(Reshape{}, {source, rewriter.Add(Concat{}, lengths)});
}

}  // namespace

std::optional<Permutable> ReshapeBeforeTranspose(Rewriter& rewriter, const Node& node, const Permutable& operand,
                                                 const Ints& wanted) {
  const SymbolicShape from = rewriter.lengths().Of(node.inputs[0]);
  const SymbolicShape to = rewriter.lengths().Of(node.outputs[0]);
  if (to.empty()) return {};
  const std::vector<Group> groups = GroupAxes(from, to);

  std::optional<Ints> from_order = Inverse(operand.permutation);
  std::optional<Ints> to_order = MatchingOrder(groups, LongAxes(from, *from_order), &Group::from, &Group::to, to);
  if (to_order && from[from_order->front()].Is(1)) {
    // A batch of one stays in front, where the next convolution expects it.
    const auto batch = std::find_if(to_order->begin(), to_order->end(), [&](int64_t axis) { return to[axis].Is(1); });
    if (batch != to_order->end()) std::rotate(to_order->begin(), batch, batch + 1);
  }
  if (wanted.size() == to.size() && (!to_order || LongAxes(to, *to_order) == LongAxes(to, wanted))) {
    if (!to_order) from_order = MatchingOrder(groups, LongAxes(to, wanted), &Group::to, &Group::from, from);
    to_order = wanted;
  }
  if (!from_order || !to_order) return {};
  const std::optional<TensorId> result = AddReshape(rewriter, node, {*from_order, *to_order});
  if (!result) return {};
  return Permutable{*result, Inverse(*to_order)};
}

}  // namespace triga::passes
