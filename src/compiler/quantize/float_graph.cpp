#include "compiler/quantize/float_graph.h"

#include "ir/attributes.h"
#include "ir/ops/indexing.h"
#include "ir/ops/rules.h"

namespace triga::quantize {

bool IsFloatActivation(const Graph& graph, TensorId id) {
  return id != kNone && !graph[id].constant() && graph[id].dtype == DType::kFloat32;
}

bool ReadsTable(const Graph& graph, const Node& node) {
  if (!node.op.Is<Gather>()) return false;
  const Tensor& table = graph[node.inputs[0]];
  return table.constant() && table.dtype == DType::kFloat32 && table.shape.rank() == 2 && !IsShort(table.shape);
}

Op WithChangedBodies(const Op& op, const std::function<void(Graph&)>& change) {
  std::vector<std::shared_ptr<const Graph>> bodies = BodiesOf(op);
  for (auto& body : bodies) {
    auto copy = std::make_shared<Graph>(*body);
    change(*copy);
    body = copy;
  }
  return bodies.empty() ? op : WithBodies(op, bodies);
}

int64_t ChannelsOf(const Shape& shape) { return shape.rank() > 0 && shape.back() > 0 ? shape.back() : 1; }

TensorId AddConstant(Graph& graph, Tensor like, const std::vector<float>& values) {
  Array array(like.dtype, like.shape);
  TensorView stored = array.view();
  stored.quantization = like.quantization.get();
  ConvertValues({DType::kFloat32, like.shape, const_cast<float*>(values.data())}, stored);
  like.data = Blob(std::move(array).Release());
  return graph.AddTensor(std::move(like));
}

}  // namespace triga::quantize
