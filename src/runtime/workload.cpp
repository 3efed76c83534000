#include "runtime/workload.h"

#include <algorithm>

#include "ir/ops/attention.h"
#include "ir/ops/block_matmul.h"
#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"
#include "ir/ops/recurrent.h"

namespace triga {
namespace {

double GuessElements(const Shape& shape) {
  double elements = 1;
  for (const int64_t length : shape) elements *= static_cast<double>(length == kUnknown ? 1 : length);
  return elements;
}

double GuessLength(const Shape& shape, int axis) {
  return shape.rank() > axis && axis >= 0 ? static_cast<double>(std::max<int64_t>(1, shape[axis])) : 1;
}

}  // namespace

double GuessBytes(const Tensor& tensor) {
  return GuessElements(tensor.shape) * static_cast<double>(SizeOf(tensor.dtype));
}

double GuessOperations(const Graph& graph, const Node& node) {
  const auto in = [&](size_t index) -> const Shape& { return graph[node.inputs[index]].shape; };
  const double results = node.outputs.empty() ? 0 : GuessElements(graph[node.outputs[0]].shape);
  const auto weights_for_each = [&] { return GuessElements(in(1)) / GuessLength(in(1), 0); };
  if (node.op.Is<Conv>() || node.op.Is<IntegerConv>()) return 2 * results * weights_for_each();
  if (node.op.Is<ConvTranspose>() || node.op.Is<Recurrent>()) return 2 * GuessElements(in(0)) * weights_for_each();
  if (node.op.Is<Attention>()) return 4 * results * GuessLength(in(1), 2);
  if (const MatMul* matmul = node.op.As<MatMul>(); matmul || node.op.Is<IntegerMatMul>() || node.op.Is<BlockMatMul>()) {
    return 2 * results * GuessLength(in(0), in(0).rank() - (matmul && matmul->transpose_a ? 2 : 1));
  }
  return results + (node.input(0) == kNone || graph.IsConstant(node.inputs[0]) ? 0 : GuessElements(in(0)));
}

}  // namespace triga
