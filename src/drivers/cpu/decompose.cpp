#include "drivers/cpu/decompose.h"

#include <cstring>
#include <unordered_map>

#include "drivers/cpu/layers/predicates.h"
#include "ir/ops/conversion.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalization.h"

namespace triga::cpu {
namespace {

bool IsNarrow(const Tensor& tensor) { return tensor.quantization || tensor.dtype == DType::kFloat16; }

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
    } else if (is_float && node.op.Is<Normalize>() && !HasFusableAffine(graph_, node)) {
      const size_t index = graph_.nodes.size();
      graph_.nodes.push_back(std::move(node));
      MoveOperandToNewNode(index, 1, Binary{BinaryKind::kMul});
      MoveOperandToNewNode(index, 2, Binary{BinaryKind::kAdd});
    } else {
      graph_.nodes.push_back(std::move(node));
    }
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
