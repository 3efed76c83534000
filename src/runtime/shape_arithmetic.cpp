#include "runtime/shape_arithmetic.h"

#include <algorithm>

#include "ir/ops/movement.h"
#include "ir/ops/reshaping.h"

namespace triga {
namespace {

/// Room for a table with a few entries for each axis, such as the amounts of a Pad.
constexpr int64_t kMostElements = 64;

bool IsSmall(const Tensor& tensor) { return tensor.shape.known() && tensor.shape.elements() <= kMostElements; }

/// Whether the results of `node` are small, given that its operands are.
bool StaysSmall(const Graph& graph, const Node& node) {
  const bool may_grow = node.op.traits().shape_operands != 0 && !IsReshaping(node.op) && !node.op.Is<Slice>();
  return std::ranges::all_of(node.outputs,
                             [&](TensorId id) { return graph[id].shape.known() ? IsSmall(graph[id]) : !may_grow; });
}

}  // namespace

std::vector<bool> FindShapeArithmetic(const Graph& graph) {
  std::vector<bool> arithmetic;
  std::vector<bool> from_shapes(graph.tensors.size());
  const auto qualifies = [&](TensorId id) {
    return id == kNone || from_shapes[id] || (graph[id].constant() && IsSmall(graph[id]));
  };
  for (const Node& node : graph.nodes) {
    arithmetic.push_back(node.op.Is<ShapeOf>() || (!node.op.dynamic() && std::ranges::all_of(node.inputs, qualifies) &&
                                                   StaysSmall(graph, node)));
    for (const TensorId output : node.outputs) from_shapes[output] = arithmetic.back();
  }
  return arithmetic;
}

}  // namespace triga
