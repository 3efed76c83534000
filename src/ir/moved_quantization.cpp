#include "ir/moved_quantization.h"

#include "ir/ops/indexing.h"
#include "ir/ops/movement.h"
#include "ir/ops/reshaping.h"
#include "ir/ops/rules.h"

namespace triga {
namespace {

/// The axis of `output` that has the elements of `axis` of `input`, in their order, if a reshaping left one.
int ReshapedAxis(const Shape& input, int axis, const Shape& output) {
  const int64_t inner = input.Product(axis + 1, input.rank());
  for (int candidate = 0; inner != kUnknown && candidate < output.rank(); ++candidate) {
    if (output[candidate] == input[axis] && output.Product(candidate + 1, output.rank()) == inner) return candidate;
  }
  return kNone;
}

/// The same for any operator that moves elements.
int MovedAxis(const Op& op, const Shape& input, int axis, const Shape& output) {
  if (!input.ranked() || !output.ranked()) return kNone;
  if (IsReshaping(op)) return ReshapedAxis(input, axis, output);
  if (const auto* transpose = op.As<Transpose>()) {
    for (int candidate = 0; candidate < std::ssize(transpose->permutation); ++candidate) {
      if (transpose->permutation[candidate] == axis) return candidate;
    }
    return input.rank() - 1 - axis;
  }
  if (const auto* gather = op.As<Gather>()) {
    const int gathered = input.Axis(gather->axis);
    if (axis != gathered) return axis < gathered ? axis : axis + output.rank() - input.rank();
  }
  if (const auto* concat = op.As<Concat>(); concat && input.Axis(concat->axis) != axis) return axis;
  return kNone;
}

}  // namespace

std::shared_ptr<const Quantization> MovedQuantization(const Graph& graph, const Node& node, const Shape& output) {
  const Tensor& data = graph[node.inputs[0]];
  if (node.op.Is<Concat>()) {
    for (const TensorId other : node.inputs) {
      if (!SameQuantization(graph[other].quantization.get(), data.quantization.get())) {
        Unsupported("its inputs must all have the same quantization");
      }
    }
  }
  if (!data.quantization || !data.quantization->per_axis()) return data.quantization;
  Quantization moved = *data.quantization;
  moved.axis = MovedAxis(node.op, data.shape, moved.axis, output);
  if (moved.axis == kNone) {
    Unsupported("{} cannot keep the scales along axis {} of {}", node.op.name(), data.quantization->axis, data.type());
  }
  return std::make_shared<const Quantization>(std::move(moved));
}

}  // namespace triga
