#include "passes/layout/sink.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "ir/ops/movement.h"
#include "ir/ops/reshaping.h"
#include "passes/axes.h"
#include "passes/cleanup.h"
#include "passes/layout/through.h"
#include "passes/match.h"
#include "passes/rules.h"
#include "passes/tensor_sets.h"
#include "passes/transposes.h"

// Sinking one Transpose may split it in two, or add one to another operand, and pay only many nodes later. So a trial
// sinks them all, and notes which met on their way. Each such family that ends up larger is then held back.
namespace triga::passes {
namespace {

// For each tensor, the order of axes into which a later Transpose will put it, where nothing between changes the axes.
std::vector<Ints> WantedOrders(const Graph& graph) {
  std::vector<Ints> wanted(graph.tensors.size());
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const bool keeps_axes =
        OperandsInLayout(*node) > 1 || node->inputs.size() == 1 || node->op.Is<Slice>() || node->op.Is<Pad>();
    const Ints order = node->op.Is<Transpose>() ? PermutationOf(graph, *node)
                       : keeps_axes             ? wanted[node->outputs[0]]
                                                : Ints{};
    for (size_t index = 0; index < OperandsInLayout(*node) && !order.empty(); ++index) {
      const TensorId input = node->inputs[index];
      if (input != kNone && graph[input].shape.rank() == std::ssize(order)) wanted[input] = order;
    }
  }
  return wanted;
}

// The outputs of the Transposes that move elements in every run.
std::vector<TensorId> CostlyTransposes(const Graph& graph) {
  std::vector<bool> varies(graph.tensors.size());
  for (const TensorId input : graph.inputs) varies[input] = true;
  std::vector<TensorId> outputs;
  for (const Node& node : graph.nodes) {
    if (std::none_of(node.inputs.begin(), node.inputs.end(), [&](TensorId id) { return id != kNone && varies[id]; }))
      continue;
    for (const TensorId output : node.outputs) varies[output] = true;
    if (node.op.Is<Transpose>() && !KeepsElementOrder(graph[node.inputs[0]].shape, PermutationOf(graph, node))) {
      outputs.push_back(node.outputs[0]);
    }
  }
  return outputs;
}

class Sinker {
 public:
  // The Transposes that write `held` move on only where that adds no other.
  Sinker(Graph& graph, std::unordered_set<TensorId> held)
      : rewriter_(graph), wanted_(WantedOrders(graph)), held_(std::move(held)) {
    rewriter_.Sweep({FuseTransposeIntoMatMul, [this](Rewriter&, const Node& node) { return Sink(node); }});
    RemoveDeadNodes(graph);
  }

  TensorSets& families() { return families_; }

 private:
  bool Sink(const Node& node) {
    if (node.op.Is<Transpose>() && rewriter_[node.inputs[0]].name.empty()) {
      rewriter_.NameAfter(node.inputs[0], node.outputs[0]);
    }
    const std::vector<TensorId> transposed = TransposedOperands(node);
    if (transposed.empty()) return false;
    const TensorId leader = transposed.front();
    const Node& transpose = *rewriter_.Producer(leader);
    const Permutable operand{transpose.inputs[0], PermutationOf(rewriter_.graph(), transpose)};
    const bool held =
        std::any_of(transposed.begin(), transposed.end(), [&](TensorId id) { return held_.contains(id); });
    if (held && !CostsNothing(node, operand.permutation, true)) return false;
    if (IsFree(leader) && !CostsNothing(node, operand.permutation, false)) return false;

    const auto first_new = static_cast<TensorId>(rewriter_.graph().tensors.size());
    const std::optional<Permutable> result = Moved(node, operand, held);
    if (!result) return false;
    if (result->source >= first_new) rewriter_.NameAfter(result->source, node.outputs[0]);
    const TensorId replacement =
        IsIdentity(result->permutation) ? result->source : Transposed(rewriter_, result->source, result->permutation);

    for (const TensorId id : transposed) families_.Join(leader, id);
    families_.Join(leader, node.outputs[0]);
    for (TensorId id = first_new; id < std::ssize(rewriter_.graph().tensors); ++id) {
      families_.Join(leader, id);
      if (held) held_.insert(id);
    }
    return rewriter_.Forward(replacement);
  }

  std::optional<Permutable> Moved(const Node& node, const Permutable& operand, bool held) {
    if (node.op.Is<Transpose>()) {
      return Permutable{operand.source, Permuted(operand.permutation, PermutationOf(rewriter_.graph(), node))};
    }
    if (!IsReshaping(node.op)) return ComputeBeforeTranspose(rewriter_, node, operand);
    return ReshapeBeforeTranspose(rewriter_, node, operand, held ? Ints{} : wanted_[node.outputs[0]]);
  }

  // The operands whose Transposes could go through the node, one that moves elements first. None if the node is
  // unfit for any.
  std::vector<TensorId> TransposedOperands(const Node& node) const {
    if (node.outputs.size() != 1 || IsQuantizedPerAxis(rewriter_[node.outputs[0]])) return {};
    std::vector<TensorId> operands = InLayout(node);
    int rank = 0;
    for (const TensorId id : operands) {
      if (!rewriter_[id].shape.ranked() || IsQuantizedPerAxis(rewriter_[id])) return {};
      rank = std::max(rank, rewriter_[id].shape.rank());
    }
    std::erase_if(operands, [&](TensorId id) {
      const Node* transpose = rewriter_.Producer<Transpose>(id);
      return !transpose || rewriter_[id].shape.rank() != rank || rank < 2 ||
             !rewriter_[transpose->inputs[0]].shape.ranked() || IsWeight(rewriter_, transpose->inputs[0]);
    });
    const auto costly = std::find_if(operands.begin(), operands.end(), [&](TensorId id) { return !IsFree(id); });
    if (costly != operands.end()) std::iter_swap(operands.begin(), costly);
    return operands;
  }

  static std::vector<TensorId> InLayout(const Node& node) {
    std::vector<TensorId> operands = node.inputs;
    operands.resize(OperandsInLayout(node));
    std::erase(operands, kNone);
    return operands;
  }

  bool IsFree(TensorId transposed) const {
    const Node& transpose = *rewriter_.Producer(transposed);
    return KeepsElementOrder(rewriter_[transpose.inputs[0]].shape, PermutationOf(rewriter_.graph(), transpose));
  }

  // Whether the operands need no new Transpose to enter the layout, and, if `must_vanish`, keep no old one for others.
  bool CostsNothing(const Node& node, const Ints& permutation, bool must_vanish) const {
    if (node.op.Is<ShapeOf>()) return true;
    const std::vector<TensorId> operands = InLayout(node);
    return std::all_of(operands.begin(), operands.end(), [&](TensorId id) {
      const Node* transpose = rewriter_.Producer<Transpose>(id);
      if (transpose && PermutationOf(rewriter_.graph(), *transpose) == permutation)
        return !must_vanish || rewriter_.ReadOnce(id);
      const Shape& shape = rewriter_[id].shape;
      return IsWeight(rewriter_, id) || std::count(shape.begin(), shape.end(), 1) + 1 >= shape.rank();
    });
  }

  Rewriter rewriter_;
  std::vector<Ints> wanted_;
  std::unordered_set<TensorId> held_;
  TensorSets families_;  ///< Of the tensors that Transposes write.
};

}  // namespace

void SinkTransposes(Graph& graph) {
  if (std::none_of(graph.nodes.begin(), graph.nodes.end(), [](const Node& node) { return node.op.Is<Transpose>(); }))
    return;
  Graph trial = graph;
  Sinker sinker(trial, {});
  TensorSets& families = sinker.families();
  std::vector<int> growth(trial.tensors.size());
  for (const TensorId id : CostlyTransposes(trial)) ++growth[families.Find(id)];
  for (const TensorId id : CostlyTransposes(graph)) --growth[families.Find(id)];

  std::unordered_set<TensorId> held;
  for (const Node& node : graph.nodes) {
    if (node.op.Is<Transpose>() && growth[families.Find(node.outputs[0])] > 0) held.insert(node.outputs[0]);
  }
  if (held.empty()) {
    graph = std::move(trial);
  } else {
    const Sinker careful(graph, std::move(held));
  }
}

}  // namespace triga::passes
