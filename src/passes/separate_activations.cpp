#include "passes/separate_activations.h"

#include <utility>

#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"

namespace triga {
namespace {

/// Takes the activation out of `op` if that is a T which ends in more than a clamp.
template <class T>
void TakeActivation(Op& op, Function& taken) {
  if (!op.Is<T>() || op.As<T>()->activation.kind == FunctionKind::kClamp) return;
  T plain = *op.As<T>();
  taken = std::exchange(plain.activation, {});
  op = plain;
}

}  // namespace

void SeparateActivations(Graph& graph) {
  for (Node& original : std::exchange(graph.nodes, {})) {
    Node& node = graph.nodes.emplace_back(std::move(original));
    const TensorId result = node.outputs[0];
    if (graph[result].dtype != DType::kFloat32) continue;
    Function activation;
    TakeActivation<Conv>(node.op, activation);
    TakeActivation<ConvTranspose>(node.op, activation);
    TakeActivation<MatMul>(node.op, activation);
    if (activation.identity()) continue;
    node.outputs[0] = graph.AddTensor({.shape = graph[result].shape});
    graph.nodes.push_back({Unary{activation}, node.outputs, {result}, node.origins});
  }
}

}  // namespace triga
