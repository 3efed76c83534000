#include "drivers/cpu/layers/strided.h"

#include "ir/ops/indexing.h"
#include "ir/ops/movement.h"
#include "ir/ops/reshaping.h"

namespace triga::cpu {
namespace {

Ints LengthsOtherThanOne(const Shape& shape) {
  Ints lengths(shape.begin(), shape.end());
  std::erase(lengths, 1);
  return lengths;
}

bool OnlyAddsOrDropsOnes(const Graph& graph, const Node& node) {
  const Shape& from = graph[node.inputs[0]].shape;
  const Shape& to = graph[node.outputs[0]].shape;
  return !node.op.Is<Reshape>() || (from.known() && to.known() && LengthsOtherThanOne(from) == LengthsOtherThanOne(to));
}

/// The index of a Gather that takes one slice known to exist, or kNone.
int64_t FixedIndex(const Graph& graph, const Node& node) {
  const Gather* gather = node.op.As<Gather>();
  if (!gather || !graph.IsConstant(node.inputs[1]) || graph[node.inputs[1]].shape.rank() != 0) return kNone;
  const Shape& shape = graph[node.inputs[0]].shape;
  const int64_t length = shape.ranked() ? shape[shape.Axis(gather->axis)] : kUnknown;
  const int64_t index = ToInts(graph[node.inputs[1]].view())[0];
  if (length == kUnknown || index < -length || index >= length) return kNone;
  return index < 0 ? index + length : index;
}

/// `view` in a shape with the same lengths other than 1.
View WithOnes(const View& view, const Shape& shape) {
  View result{shape, Shape::Filled(shape.rank(), 0), view.offset};
  for (int axis = 0, from = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    while (view.shape[from] == 1) ++from;
    result.strides[axis] = view.strides[from++];
  }
  return result;
}

/// The IR says how a node reads a dense input. This finds the same elements in `view`.
View ReadThrough(const View& view, const StridedRead& read, const Shape& shape) {
  const Shape dense = DenseStrides(view.shape);
  const auto locate = [&](int64_t index) {
    int64_t offset = view.offset;
    for (int axis = 0; axis < dense.rank(); ++axis)
      offset += index / dense[axis] % view.shape[axis] * view.strides[axis];
    return offset;
  };
  View result{shape, Shape::Filled(shape.rank(), 0), locate(read.offset)};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] > 1) result.strides[axis] = locate(read.offset + read.strides[axis]) - result.offset;
  }
  return result;
}

}  // namespace

bool Source::IsView(const Graph& graph, const Node& node) {
  return node.op.Is<Transpose>() || node.op.Is<Slice>() || node.op.Is<Expand>() || FixedIndex(graph, node) != kNone;
}

Source::Source(const Lowering& lowering, TensorId tensor) : root_(tensor) {
  constexpr size_t kMostSteps = 8;
  const Graph& graph = lowering.graph;
  for (NodeId id = lowering.uses.producer(root_); id != kNone && steps_.size() < kMostSteps;) {
    const Node& node = graph.nodes[id];
    if (lowering.IsFused(id)) break;
    if (!IsView(graph, node) && !(IsReshaping(node.op) && OnlyAddsOrDropsOnes(graph, node))) break;
    steps_.insert(steps_.begin(), {&node, FixedIndex(graph, node)});
    root_ = node.inputs[0];
    id = lowering.uses.producer(root_);
  }
}

View Source::Resolve(const Binding& binding) const {
  View view = View::Of(binding, root_);
  for (const auto& [node, index] : steps_) {
    const Shape& shape = binding.ShapeOf(node->outputs[0]);
    if (shape.elements() == 0) {
      view = View::Dense(shape);
    } else if (IsReshaping(node->op)) {
      view = WithOnes(view, shape);
    } else if (const Gather* gather = node->op.As<Gather>()) {
      const int axis = view.shape.Axis(gather->axis);
      view.offset += index * view.strides[axis];
      view.shape[axis] = 1;
      view = WithOnes(view, shape);
    } else {
      view = ReadThrough(view, StridedReadOf(node->op, binding.Views(node->inputs), shape), shape);
    }
  }
  return view;
}

}  // namespace triga::cpu
