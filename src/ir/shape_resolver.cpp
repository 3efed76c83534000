#include "ir/shape_resolver.h"

#include <algorithm>
#include <cstring>

#include "base/rounding.h"
#include "ir/fit.h"
#include "ir/interpreter.h"
#include "ir/ops/reshaping.h"
#include "ir/ops/rules.h"

namespace triga {
namespace {

/// Hands out memory for resolved values, many to an allocation.
class ValueMemory {
 public:
  explicit ValueMemory(std::vector<AlignedBytes>& blocks) : blocks_(blocks) {}

  void* Allocate(size_t size) {
    if (blocks_.empty() || used_ + size > blocks_.back().size()) {
      blocks_.emplace_back(std::max(size, kBlockSize));
      used_ = 0;
    }
    return blocks_.back().data() + std::exchange(used_, RoundUp(used_ + size, sizeof(int64_t)));
  }

 private:
  static constexpr size_t kBlockSize = 4096;

  std::vector<AlignedBytes>& blocks_;
  size_t used_ = 0;
};

/// A constant may hold the value that stands for an unknown element, and no shape rule has then checked the outputs.
bool IsFullyKnown(const Tensor& operand) {
  if (!operand.constant() || !IsShort(operand.shape)) return false;
  return operand.dtype != DType::kInt64 || std::ranges::count(operand.view().span<int64_t>(), kUnknownElement) == 0;
}

/// Whether the graph already has everything that the node's shape rule would see and say.
bool IsSettled(const Graph& graph, const Node& node) {
  for (size_t index = 0; index < node.inputs.size(); ++index) {
    if (node.inputs[index] == kNone) continue;
    const Tensor& input = graph[node.inputs[index]];
    if (!input.shape.known() || (IsShapeOperand(node.op, index) && !IsFullyKnown(input))) return false;
  }
  return std::all_of(node.outputs.begin(), node.outputs.end(), [&](TensorId id) { return graph[id].shape.known(); });
}

void RequireStorable(const Node& node, Operands outputs) {
  try {
    for (const TensorView& output : outputs) output.bytes();
  } catch (const Error& error) {
    throw error.At(ToString(node));
  }
}

/// The operands and results of one node after another.
struct NodeViews {
  void Infer(const Graph& graph, const Node& node, const ResolvedShapes& shapes) {
    operands.clear();
    results.clear();
    for (const TensorId input : node.inputs) operands.push_back(input == kNone ? TensorView{} : shapes[input]);
    for (const TensorId output : node.outputs) results.push_back(graph[output].type());
    InferNode(node, operands, results);
    CheckOutputsFit(graph, node, results);
    RequireStorable(node, results);
  }

  std::vector<TensorView> operands;
  std::vector<TensorView> results;
};

}  // namespace

ShapeResolver::ShapeResolver(const Graph& graph)
    : graph_(graph), resolved_(graph.nodes.size()), has_value_(graph.tensors.size()) {
  MarkWhatShapesNeed();
  for (const TensorId input : graph.inputs) needs_value_.push_back(has_value_[input]);
  MarkShortIntegerResults();
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    if (has_value_[id] && graph[id].constant()) constants_.push_back(id);
  }
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (resolved_[id] || !IsSettled(graph, graph.nodes[id])) unsettled_.push_back(id);
  }
}

void ShapeResolver::MarkWhatShapesNeed() {
  for (NodeId id = static_cast<NodeId>(graph_.nodes.size()) - 1; id >= 0; --id) {
    const Node& node = graph_.nodes[id];
    const bool reads_values = !node.op.Is<ShapeOf>();
    resolved_[id] = !reads_values || std::any_of(node.outputs.begin(), node.outputs.end(),
                                                 [&](TensorId output) -> bool { return has_value_[output]; });
    for (size_t index = 0; reads_values && index < node.inputs.size(); ++index) {
      if (node.inputs[index] != kNone && (resolved_[id] || IsShapeOperand(node.op, index))) {
        has_value_[node.inputs[index]] = true;
      }
    }
  }
}

void ShapeResolver::MarkShortIntegerResults() {
  const auto is_at_hand = [&](TensorId id) {
    return id == kNone || has_value_[id] || (graph_[id].constant() && IsShort(graph_[id].shape));
  };
  const auto is_short_integer = [&](TensorId id) {
    return IsShort(graph_[id].shape) && !IsFloat(graph_[id].dtype) && !graph_[id].quantization;
  };
  for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
    const Node& node = graph_.nodes[id];
    if (!resolved_[id] && !node.op.dynamic() && std::all_of(node.inputs.begin(), node.inputs.end(), is_at_hand) &&
        std::all_of(node.outputs.begin(), node.outputs.end(), is_short_integer)) {
      resolved_[id] = true;
      for (const TensorId input : node.inputs) {
        if (input != kNone) has_value_[input] = true;
      }
    }
    for (const TensorId output : node.outputs) has_value_[output] = resolved_[id];
  }
}

void ShapeResolver::TakeInputs(std::span<const TensorView> inputs, ResolvedShapes& shapes) const {
  for (size_t index = 0; index < inputs.size(); ++index) {
    TensorView& input = shapes.tensors[graph_.inputs[index]];
    input.shape = inputs[index].shape;
    if (needs_value_[index]) input.data = inputs[index].data;
    if (input.bytes() > 0 && needs_value_[index] && input.data == nullptr) {
      InvalidArgument("shapes depend on the values of input {}, which were not given", index);
    }
  }
}

ResolvedShapes ShapeResolver::Resolve(std::span<const TensorView> inputs) const {
  CheckInputsFit(graph_, inputs);
  ResolvedShapes shapes;
  std::vector<TensorView>& tensors = shapes.tensors;
  tensors.reserve(graph_.tensors.size());
  for (const Tensor& tensor : graph_.tensors) tensors.push_back(tensor.type());
  for (const TensorId id : constants_) tensors[id] = graph_[id].view();
  TakeInputs(inputs, shapes);

  ValueMemory memory(shapes.storage);
  NodeViews views;
  for (const NodeId id : unsettled_) {
    const Node& node = graph_.nodes[id];
    views.Infer(graph_, node, shapes);
    if (resolved_[id]) {
      for (TensorView& result : views.results) result.data = memory.Allocate(result.bytes());
      EvaluateNode(node, views.operands, views.results);
    }
    for (size_t index = 0; index < views.results.size(); ++index) tensors[node.outputs[index]] = views.results[index];
  }
  return shapes;
}

std::vector<bool> ShapeResolver::Update(std::span<const TensorView> inputs, ResolvedShapes& shapes) const {
  CheckInputsFit(graph_, inputs);
  std::vector<bool> changed(graph_.tensors.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    const TensorId id = graph_.inputs[index];
    changed[id] = needs_value_[index] || shapes[id].shape != inputs[index].shape;
  }
  TakeInputs(inputs, shapes);
  shapes.updated.resize(graph_.tensors.size());

  NodeViews views;
  std::vector<AlignedBytes> values;
  for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
    const Node& node = graph_.nodes[id];
    if (std::ranges::none_of(node.inputs, [&](TensorId input) { return input != kNone && changed[input]; })) continue;
    views.Infer(graph_, node, shapes);
    if (resolved_[id]) {
      values.resize(std::max(values.size(), views.results.size()));
      for (size_t index = 0; index < views.results.size(); ++index) {
        values[index].Reserve(std::max<size_t>(views.results[index].bytes(), 1));
        views.results[index].data = values[index].data();
      }
      EvaluateNode(node, views.operands, views.results);
    }
    for (size_t index = 0; index < views.results.size(); ++index) {
      const TensorId output = node.outputs[index];
      const TensorView& result = views.results[index];
      const bool same = result.shape == shapes[output].shape &&
                        (resolved_[id] ? std::memcmp(result.data, shapes[output].data, result.bytes()) == 0
                                       : node.op.traits().reads != Reads::kElements);
      if (same) continue;
      changed[output] = true;
      shapes.tensors[output] = result;
      if (resolved_[id]) std::swap(values[index], shapes.updated[output]);
    }
  }
  return changed;
}

}  // namespace triga
