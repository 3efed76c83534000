#include "drivers/cpu/decompose.h"

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "drivers/cpu/layers/predicates.h"
#include "ir/expression.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"

namespace triga::cpu {
namespace {

bool IsNarrow(const Tensor& tensor) { return tensor.quantization || tensor.dtype == DType::kFloat16; }

/// The axes of a Normalize, in runs of neighbours. None if the rank is unknown.
std::vector<Ints> AxisRuns(const Graph& graph, const Node& node) {
  const Shape& shape = graph[node.inputs[0]].shape;
  if (!shape.ranked()) return {};
  Ints axes = node.op.As<Normalize>()->axes;
  for (int64_t& axis : axes) axis = shape.Axis(axis);
  std::sort(axes.begin(), axes.end());
  std::vector<Ints> runs;
  for (const int64_t axis : axes) {
    if (runs.empty() || runs.back().back() + 1 != axis) runs.emplace_back();
    runs.back().push_back(axis);
  }
  return runs;
}

/// Whether the node averages each channel of a picture that is too large for the cache, as squeeze-and-excite does.
bool AveragesLargePicture(const Graph& graph, const Node& node) {
  constexpr int64_t kLargeElements = 1 << 17;
  const Reduce* reduce = node.op.As<Reduce>();
  const Shape& shape = graph[node.inputs[0]].shape;
  return reduce && reduce->kind == ReduceKind::kMean && shape.known() && shape.rank() == 4 && shape[2] > 1 &&
         shape.elements() > kLargeElements && graph.IsConstant(node.input(1)) &&
         ToInts(graph[node.inputs[1]].view()) == Ints{1, 2};
}

class Decomposer {
 public:
  explicit Decomposer(Graph& graph) : graph_(graph) {}

  void Add(Node node) {
    if (node.op.traits().reads != Reads::kValues || HasIntegerKernel(graph_, node)) {
      graph_.nodes.push_back(std::move(node));
      return;
    }
    std::vector<Node> narrowings;
    for (TensorId& input : node.inputs) {
      if (input != kNone && IsNarrow(graph_[input])) input = Widened(input, node.origins);
    }
    for (TensorId& output : node.outputs) {
      if (!IsNarrow(graph_[output])) continue;
      const TensorId narrow = std::exchange(output, FloatLike(output));
      const Op op = graph_[narrow].quantization ? Op(Quantize{}) : Op(Cast{DType::kFloat16});
      narrowings.push_back({op, {output}, {narrow}, node.origins});
    }
    AddWithoutAffine(std::move(node));
    graph_.nodes.insert(graph_.nodes.end(), narrowings.begin(), narrowings.end());
  }

 private:
  TensorId FloatLike(TensorId id) { return graph_.AddTensor({.shape = graph_[id].shape}); }

  TensorId Widened(TensorId id, const std::vector<Origin>& origins) {
    if (const auto found = widened_.find(id); found != widened_.end()) return found->second;
    const TensorId wide = widened_[id] = FloatLike(id);
    if (!graph_[id].constant()) {
      graph_.nodes.push_back({Cast{DType::kFloat32}, {id}, {wide}, origins});
      return wide;
    }
    graph_[wide].data = Blob::Lazy(graph_[wide].type().bytes(), [narrow = graph_[id]] {
      Array values(DType::kFloat32, narrow.shape);
      ConvertValues(narrow.view(), values.view());
      return Blob(std::move(values).Release());
    });
    return wide;
  }

  void AddWithoutAffine(Node node) {
    const MatMul* matmul = node.op.As<MatMul>();
    const bool is_float = IsFloat32(graph_[node.outputs[0]]);
    if (is_float && matmul && node.input(2) != kNone && !HasConstantWeights(graph_, node)) {
      const Binary add{BinaryKind::kAdd, matmul->activation};
      node.op = MatMul{matmul->transpose_a, matmul->transpose_b};
      graph_.nodes.push_back(std::move(node));
      MoveOperandToNewNode(graph_.nodes.size() - 1, 2, add);
    } else if (is_float && node.op.Is<Normalize>() && AxisRuns(graph_, node).size() > 1) {
      AddScatteredNormalize(node);
    } else if (is_float && node.op.Is<Normalize>() && !HasFusableAffine(graph_, node)) {
      const size_t index = graph_.nodes.size();
      graph_.nodes.push_back(std::move(node));
      MoveOperandToNewNode(index, 1, Binary{BinaryKind::kMul});
      MoveOperandToNewNode(index, 2, Binary{BinaryKind::kAdd});
    } else if (is_float && AveragesLargePicture(graph_, node)) {
      // The mean of each line can be taken in a stack, while that line is still in the cache.
      Builder builder(graph_);
      builder.SetOrigins(node.origins);
      const Window line = Window::Of({1, graph_[node.inputs[0]].shape[2]});
      node.inputs[0] = builder.Add(Pool{PoolKind::kAverage, line}, {node.inputs[0]});
      graph_.nodes.push_back(std::move(node));
    } else {
      graph_.nodes.push_back(std::move(node));
    }
  }

  /// A channels-last group norm, whose axes are not neighbours, as means and element-wise nodes.
  void AddScatteredNormalize(const Node& node) {
    const Normalize& normalize = *node.op.As<Normalize>();
    const std::vector<Ints> runs = AxisRuns(graph_, node);
    Builder builder(graph_);
    builder.SetOrigins(node.origins);
    const auto mean = [&](Expr values) {
      for (const Ints& run : runs) values = values.Reduced(ReduceKind::kMean, run);
      return values;
    };
    Expr x(builder, node.inputs[0]);
    if (normalize.subtract_mean) x = x - mean(x);
    Expr factor = (mean(x * x) + normalize.epsilon).Map(FunctionKind::kRsqrt);
    if (node.input(1) != kNone) factor = factor * Expr(builder, node.inputs[1]);
    const bool has_bias = node.input(2) != kNone;
    const std::vector<TensorId> last = {has_bias ? (x * factor).id() : x.id(), has_bias ? node.inputs[2] : factor.id()};
    graph_.nodes.push_back({Binary{has_bias ? BinaryKind::kAdd : BinaryKind::kMul}, last, node.outputs, node.origins});
  }

  /// Takes an operand from node `index`, and combines it with the result of the last node.
  void MoveOperandToNewNode(size_t index, size_t operand, const Binary& binary) {
    if (graph_.nodes[index].input(operand) == kNone) return;
    const TensorId moved = std::exchange(graph_.nodes[index].inputs[operand], kNone);
    const TensorId result = graph_.nodes.back().outputs[0];
    const TensorId partial = graph_.nodes.back().outputs[0] = FloatLike(result);
    graph_.nodes.push_back({binary, {partial, moved}, {result}, graph_.nodes[index].origins});
  }

  Graph& graph_;
  std::unordered_map<TensorId, TensorId> widened_;
};

}  // namespace

Graph Decompose(Graph graph) {
  Decomposer decomposer(graph);
  for (Node& node : std::exchange(graph.nodes, {})) decomposer.Add(std::move(node));
  return graph;
}

}  // namespace triga::cpu
