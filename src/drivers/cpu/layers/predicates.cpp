#include "drivers/cpu/layers/predicates.h"

#include <algorithm>

#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/resize.h"

namespace triga::cpu {
namespace {

bool HasQuantizedWeights(const Graph& graph, const Node& node) {
  const Tensor& weights = graph[node.inputs[1]];
  if (!IsByteType(weights.dtype) || !weights.quantization) return false;
  const MatMul* matmul = node.op.As<MatMul>();
  const int column_axis = node.op.Is<Conv>() || (matmul && matmul->transpose_b) ? 0 : 1;
  return !weights.quantization->per_axis() || weights.quantization->axis == column_axis;
}

/// A transposed convolution packs a filter for each place within its strides, even where no tap reaches.
bool HasFewPhases(const Window& window) {
  constexpr int64_t kMostPhases = 4096;
  constexpr int64_t kMostPhasesForEachTap = 16;
  const int64_t phases = Shape(window.strides).elements();
  return phases <= kMostPhases && phases / kMostPhasesForEachTap <= Shape(window.kernel).elements();
}

}  // namespace

bool HasConstantWeights(const Graph& graph, const Node& node) {
  if (!graph.IsConstant(node.input(1)) || graph[node.inputs[1]].shape.elements() == 0) return false;
  const int rank = graph[node.inputs[1]].shape.rank();
  const auto is_fixed = [&](size_t operand) {
    return node.input(operand) == kNone || graph.IsConstant(node.input(operand));
  };
  if (const MatMul* matmul = node.op.As<MatMul>()) return rank == 2 && !matmul->transpose_a && is_fixed(2);
  if (const auto* conv = node.op.As<ConvTranspose>(); conv && !HasFewPhases(conv->window)) return false;
  if (node.op.Is<Conv>() || node.op.Is<ConvTranspose>()) return rank <= 4 && is_fixed(2);
  if (!is_fixed(3) || (node.input(2) != kNone && graph[node.inputs[2]].shape.elements() != 1)) return false;
  if (node.op.Is<IntegerConv>()) return rank <= 4;
  if (!node.op.Is<IntegerMatMul>() || rank != 2) return false;
  const Shape zero = node.input(3) == kNone ? Shape() : graph[node.inputs[3]].shape;
  return zero.rank() == 0 || zero.elements() == zero.back();
}

bool HasIntegerKernel(const Graph& graph, const Node& node) {
  const Tensor& x = graph[node.inputs[0]];
  const Tensor& y = graph[node.outputs[0]];
  if (node.op.Is<Conv>() || node.op.Is<ConvTranspose>() || node.op.Is<MatMul>()) {
    return IsQuantizedBytes(x) && (IsQuantizedBytes(y) || IsFloat32(y)) && HasConstantWeights(graph, node) &&
           HasQuantizedWeights(graph, node);
  }
  if (node.op.Is<Unary>() || node.op.Is<Binary>()) {
    const auto is_encoded = [&](TensorId id) { return HasEncoding(graph[id]); };
    return HasEncoding(y) && std::all_of(node.inputs.begin(), node.inputs.end(), is_encoded);
  }
  const bool folds = node.op.Is<Pool>() || node.op.Is<Reduce>() || node.op.Is<Resize>();
  return folds && IsQuantizedBytes(x) && IsQuantizedBytes(y) && x.dtype == y.dtype;
}

bool HasFusableAffine(const Graph& graph, const Node& node) {
  const Shape& x = graph[node.inputs[0]].shape;
  const Ints& axes = node.op.As<Normalize>()->axes;
  const auto reduces = [&](int axis) {
    return std::any_of(axes.begin(), axes.end(), [&](int64_t each) { return each == axis || each == axis - x.rank(); });
  };
  const int last = x.rank() - 1;
  const bool last_stands_alone = last >= 1 && x.back() > 1 && reduces(last) != reduces(last - 1);
  const auto lies_along_last = [&](TensorId id) {
    if (id == kNone) return true;
    const Shape& shape = graph[id].shape;
    return last_stands_alone && shape.rank() > 0 && shape.back() == x.back() && shape.elements() == x.back();
  };
  return lies_along_last(node.input(1)) && lies_along_last(node.input(2));
}

}  // namespace triga::cpu
