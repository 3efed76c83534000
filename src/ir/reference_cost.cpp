#include "ir/reference_cost.h"

#include <algorithm>
#include <cmath>

#include "ir/fit.h"
#include "ir/ops/all.h"

namespace triga {
namespace {

/// The most inputs that one output of a resampling is made from, along each axis.
constexpr double kWidestFilter = 4;

template <class... Ops>
bool IsAnyOf(const Op& op) {
  return (op.Is<Ops>() || ...);
}

double RowsOf(const Shape& shape) {
  return ExtentOf(shape) / static_cast<double>(shape.rank() > 0 ? std::max<int64_t>(shape.back(), 1) : 1);
}

/// One axis may grow before another shrinks.
double ResizeSteps(const Shape& input, Shape output) {
  for (int axis = 0; axis < output.rank(); ++axis) output[axis] = std::max(output[axis], input[axis]);
  return ExtentOf(output) * kWidestFilter;
}

}  // namespace

double ExtraReferenceSteps(const Graph& graph, const Node& node) {
  const Op& op = node.op;
  const auto is_known = [&](TensorId id) { return id == kNone || graph[id].shape.known(); };
  if (op.dynamic() || op.Is<RoiAlign>() || !std::ranges::all_of(node.inputs, is_known) ||
      !std::ranges::all_of(node.outputs, is_known)) {
    return INFINITY;
  }
  double largest_weights = 0;
  double empty_rows = 0;
  for (size_t index = 0; index < node.inputs.size(); ++index) {
    if (node.inputs[index] == kNone) continue;
    const Shape& shape = graph[node.inputs[index]].shape;
    if (index > 0) largest_weights = std::max(largest_weights, ExtentOf(shape));
    if (shape.elements() == 0) empty_rows += ExtentOf(shape);
  }

  const Shape& input = graph[node.inputs[0]].shape;
  const Shape& output = graph[node.outputs[0]].shape;
  if (IsAnyOf<MatMul, IntegerMatMul, Conv, IntegerConv, Attention>(op)) return RowsOf(output) * largest_weights;
  if (op.Is<BlockMatMul>()) return ExtentOf(output) * static_cast<double>(input.back());
  if (IsAnyOf<ConvTranspose, Recurrent>(op)) return RowsOf(input) * largest_weights;
  if (IsAnyOf<Fourier, Determinant>(op)) return ExtentOf(input) * static_cast<double>(input[input.rank() - 2]);
  if (const auto* pool = op.As<Pool>()) return ExtentOf(output) * ExtentOf(Shape(pool->window.kernel));
  if (op.Is<GridSample>()) return ExtentOf(output) * std::pow(kWidestFilter, input.rank() - 2);
  if (op.Is<Resize>()) return ResizeSteps(input, output);
  return empty_rows;
}

}  // namespace triga
