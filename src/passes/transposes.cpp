#include "passes/transposes.h"

#include <algorithm>

#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/reshaping.h"
#include "passes/axes.h"
#include "passes/match.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

Ints PermutationBefore(const Rewriter& rewriter, TensorId id) {
  const Node* transpose = rewriter.Producer<Transpose>(id);
  return transpose ? PermutationOf(rewriter.graph(), *transpose) : Ints{};
}

Ints AxesOfLengthOne(const Shape& shape) {
  Ints axes = AllAxes(shape.rank());
  std::erase_if(axes, [&](int64_t axis) { return shape[axis] != 1; });
  return axes;
}

}  // namespace

TensorId Transposed(Rewriter& rewriter, TensorId id, const Ints& permutation) {
  const Ints before = PermutationBefore(rewriter, id);
  const TensorId source = before.empty() ? id : rewriter.Producer(id)->inputs[0];
  const Ints combined = before.empty() ? permutation : Permuted(before, permutation);
  return IsIdentity(combined) ? source : rewriter.Add(Transpose{combined}, {source});
}

bool MergeTransposes(Rewriter& rewriter, const Node& node) {
  if (!node.op.Is<Transpose>()) return false;
  const Ints before = PermutationBefore(rewriter, node.inputs[0]);
  if (before.empty()) return false;
  const Ints permutation = PermutationOf(rewriter.graph(), node);
  const TensorId source = rewriter.Producer(node.inputs[0])->inputs[0];
  if (!rewriter.ReadOnce(node.inputs[0]) && !IsIdentity(Permuted(before, permutation))) return false;
  if (rewriter[source].name.empty()) rewriter.NameAfter(source, node.inputs[0]);
  return rewriter.Forward(Transposed(rewriter, node.inputs[0], permutation));
}

bool FuseTransposeIntoMatMul(Rewriter& rewriter, const Node& node) {
  if (!node.op.Is<MatMul>()) return false;
  MatMul product = *node.op.As<MatMul>();
  std::vector<TensorId> inputs = node.inputs;
  for (int side = 0; side < 2; ++side) {
    const Ints before = PermutationBefore(rewriter, inputs[side]);
    if (before.size() < 2 || before != LastTwoSwapped(std::ssize(before))) continue;
    inputs[side] = rewriter.Producer(inputs[side])->inputs[0];
    (side == 0 ? product.transpose_a : product.transpose_b) ^= true;
  }
  return inputs != node.inputs && rewriter.Become(product, inputs);
}

bool ReplaceTransposeByReshape(Rewriter& rewriter, const Node& node) {
  if (!node.op.Is<Transpose>()) return false;
  const Tensor input = rewriter[node.inputs[0]];
  const Ints permutation = PermutationOf(rewriter.graph(), node);
  if (permutation.empty() || !KeepsElementOrder(input.shape, permutation) || IsQuantizedPerAxis(input)) return false;
  // These two need no lengths, and merge into one Reshape wherever its target can be a constant.
  const TensorId squeezed = rewriter.Add(Squeeze{}, {node.inputs[0], rewriter.Vector(AxesOfLengthOne(input.shape))});
  const TensorId axes = rewriter.Vector(AxesOfLengthOne(rewriter[node.outputs[0]].shape));
  return rewriter.Become(Unsqueeze{}, {squeezed, axes});
}

}  // namespace triga::passes
