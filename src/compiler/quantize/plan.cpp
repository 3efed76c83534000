#include "compiler/quantize/plan.h"

#include <algorithm>

#include "compiler/quantize/float_graph.h"
#include "compiler/quantize/layer.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/resize.h"

namespace triga::quantize {
namespace {

/// Whether the function is nowhere so steep that a step of its input matters much.
bool IsGentle(const Function& function) {
  using enum FunctionKind;
  constexpr FunctionKind kGentle[] = {kIdentity,  kAbs, kNeg,         kTanh,      kSigmoid, kSoftplus, kClamp,
                                      kLeakyRelu, kElu, kHardSigmoid, kHardSwish, kSilu,    kGelu,     kGeluTanh};
  return std::count(std::begin(kGentle), std::end(kGentle), function.kind) > 0;
}

bool HasIntegerForm(const Node& node) {
  if (const auto* unary = node.op.As<Unary>()) return IsGentle(unary->function);
  if (const auto* reduce = node.op.As<Reduce>()) return reduce->kind == ReduceKind::kMean;
  if (const auto* binary = node.op.As<Binary>()) {
    return (binary->kind == BinaryKind::kAdd || binary->kind == BinaryKind::kMul) && IsGentle(binary->activation);
  }
  if (node.op.Is<Pad>()) return node.input(2) == kNone;
  return node.op.Is<Pool>() || node.op.Is<Resize>() || node.op.traits().reads == Reads::kElements;
}

/// Whether a node without weights can pass integers on.
bool PassesIntegers(const Graph& graph, const Node& node) {
  const std::span data = DataOperands(node);
  return HasIntegerForm(node) && node.outputs.size() == 1 &&
         std::all_of(data.begin(), data.end(), [&](TensorId id) { return IsFloatActivation(graph, id); });
}

/// Whether a node's results are among its input's values or between them, so that one encoding serves both.
bool KeepsRange(const Node& node) {
  if (const auto* pool = node.op.As<Pool>()) return pool->kind == PoolKind::kMax;
  if (const auto* resize = node.op.As<Resize>()) return resize->interpolation != Interpolation::kCubic;
  return node.op.traits().reads == Reads::kElements && !node.op.Is<Concat>();
}

}  // namespace

std::span<const TensorId> DataOperands(const Node& node) {
  const bool all = node.op.Is<Concat>() || node.op.Is<Binary>();
  return std::span(node.inputs).first(all ? node.inputs.size() : std::min<size_t>(1, node.inputs.size()));
}

Plan::Plan(const Graph& graph, const Encodings& given)
    : uses_(graph), stored_(graph.tensors.size()), owners_(graph.tensors.size(), kNone) {
  ChooseStored(graph);
  StoreGiven(graph, given);
  ChooseOwners(graph, given);
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    if (owners_[id] != kNone) encoded_.push_back(id);
  }
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const TensorId output = graph.nodes[id].outputs[0];
    if (WeightedLayer::Of(graph, graph.nodes[id]) || (stored_[output] && owners_[output] == output))
      layers_.push_back(id);
  }
}

void Plan::ChooseStored(const Graph& graph) {
  std::vector<bool> after_weights(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    const std::span data = DataOperands(node);
    after_weights[node.outputs[0]] =
        WeightedLayer::Of(graph, node) ||
        (PassesIntegers(graph, node) &&
         std::all_of(data.begin(), data.end(), [&](TensorId id) -> bool { return after_weights[id]; }));
  }
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!WeightedLayer::Of(graph, *node) && !stored_[node->outputs[0]]) continue;
    for (const TensorId input : DataOperands(*node)) stored_[input] = after_weights[input];
  }
}

void Plan::StoreGiven(const Graph& graph, const Encodings& given) {
  for (const Node& node : graph.nodes) {
    const TensorId output = node.outputs[0];
    const auto found = given.find(graph[output].name);
    if (found == given.end() || found->second.empty() || !IsFloatActivation(graph, output)) continue;
    if (WeightedLayer::Of(graph, node) || PassesIntegers(graph, node) ||
        (node.op.traits().reads == Reads::kValues && !node.op.dynamic())) {
      stored_[output] = true;
    }
  }
}

void Plan::ChooseOwners(const Graph& graph, const Encodings& given) {
  for (const Node& node : graph.nodes) {
    if (WeightedLayer::Of(graph, node) && !stored_[node.inputs[0]]) owners_[node.inputs[0]] = node.inputs[0];
    if (stored_[node.outputs[0]]) owners_[node.outputs[0]] = node.outputs[0];
  }
  const auto is_free = [&](TensorId id) { return stored_[id] && !given.contains(graph[id].name); };
  // A layer that only a Concat reads writes in the Concat's encoding, so its results are rounded once.
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!node->op.Is<Concat>() || !stored_[node->outputs[0]]) continue;
    for (const TensorId part : node->inputs) {
      if (is_free(part) && uses_.OnlyReader(part) != kNone) owners_[part] = owners_[node->outputs[0]];
    }
  }
  for (const Node& node : graph.nodes) {
    if (KeepsRange(node) && is_free(node.outputs[0]) && stored_[node.inputs[0]]) {
      owners_[node.outputs[0]] = owners_[node.inputs[0]];
    }
  }
}

}  // namespace triga::quantize
