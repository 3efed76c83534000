#include "ir/ops/control_flow.h"

#include <algorithm>

#include "base/error.h"
#include "ir/attributes.h"
#include "passes/cleanup.h"
#include "passes/match.h"
#include "passes/optimize.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// `operands` are those that stay the same while the body runs. They are its last inputs.
Graph Specialized(const Rewriter& rewriter, Graph body, std::span<const TensorId> operands) {
  const size_t first = body.inputs.size() - operands.size();
  const std::vector<TensorId> inputs = body.inputs;
  for (size_t index = 0; index < operands.size(); ++index) {
    const Tensor& operand = rewriter[operands[index]];
    if (operand.constant()) {
      // The input stays, unread, so that it can go from both branches at once.
      const TensorId id = inputs[first + index];
      body.inputs[first + index] = body.AddTensor(body[id]);
      body[id] = operand;
    } else if (operand.shape.ranked()) {
      body[inputs[first + index]].shape = operand.shape;
    }
  }
  Optimize(body);
  return body;
}

}  // namespace

bool InlineConstantIf(Rewriter& rewriter, const Node& node) {
  const If* choice = node.op.As<If>();
  const std::optional<Ints> condition = choice ? ConstantInts(rewriter, node.inputs[0]) : std::nullopt;
  if (!condition || condition->size() != 1) return false;
  const Graph& branch = condition->front() ? *choice->then_branch : *choice->else_branch;

  std::vector<TensorId> outer_ids(branch.tensors.size(), kNone);
  for (size_t index = 0; index < branch.inputs.size(); ++index)
    outer_ids[branch.inputs[index]] = node.inputs[index + 1];
  const auto to_outer = [&](std::vector<TensorId> ids) {
    for (TensorId& id : ids) {
      if (id == kNone) continue;
      if (outer_ids[id] == kNone) outer_ids[id] = rewriter.AddTensor(branch[id]);
      id = outer_ids[id];
    }
    return ids;
  };
  for (const Node& inner : branch.nodes) {
    rewriter.Add({inner.op, to_outer(inner.inputs), to_outer(inner.outputs), inner.origins});
  }
  return rewriter.Forward(to_outer(branch.outputs));
}

bool OptimizeBodies(Rewriter& rewriter, const Node& node) {
  const Loop* loop = node.op.As<Loop>();
  if (!loop && !node.op.Is<If>()) return false;
  const size_t first_fixed = std::min<size_t>(loop ? Loop::kFirstCarried + loop->carried : 1, node.inputs.size());
  const std::span<const TensorId> fixed = std::span(node.inputs).subspan(first_fixed);

  std::vector<Graph> bodies;
  std::vector<bool> read(fixed.size());
  for (const std::shared_ptr<const Graph>& original : BodiesOf(node.op)) {
    try {
      bodies.push_back(Specialized(rewriter, *original, fixed));
    } catch (const Error&) {
      bodies.push_back(*original);  // It does not fit these operands, which is no fault unless it runs.
    }
    const Uses uses(bodies.back());
    const std::span<const TensorId> inputs = std::span(bodies.back().inputs).last(fixed.size());
    for (size_t index = 0; index < fixed.size(); ++index) {
      if (!uses.readers(inputs[index]).empty() || uses.IsOutput(inputs[index])) read[index] = true;
    }
  }

  const auto without_unread = [&](const std::vector<TensorId>& ids) {
    std::vector<TensorId> kept(ids.begin(), ids.end() - std::ssize(read));
    for (size_t index = 0; index < read.size(); ++index) {
      if (read[index]) kept.push_back(ids[ids.size() - read.size() + index]);
    }
    return kept;
  };
  std::vector<std::shared_ptr<const Graph>> shared;
  for (Graph& body : bodies) {
    body.inputs = without_unread(body.inputs);
    Compact(body);
    shared.push_back(std::make_shared<const Graph>(std::move(body)));
  }
  return rewriter.Become(WithBodies(node.op, shared), without_unread(node.inputs));
}

}  // namespace triga::passes
