#include <algorithm>

#include "ir/ops/indexing.h"
#include "ir/ops/resize.h"
#include "passes/axes.h"
#include "passes/rules.h"

namespace triga::passes {
namespace {

// For each of the node's axes, whether it surely keeps its length at a scale of 1.
std::vector<bool> UnchangedAxes(Rewriter& rewriter, const Node& node, const Ints& axes) {
  std::vector<bool> unchanged(axes.size());
  if (rewriter.IsConstant(node.input(2))) {
    const std::vector<float> scales = ToFloats(rewriter[node.inputs[2]].view());
    for (size_t index = 0; index < axes.size(); ++index) unchanged[index] = scales[index] == 1;
  } else if (node.input(1) != kNone) {
    const PartialLengths sizes = rewriter.lengths().Values(node.inputs[1]);
    const SymbolicShape shape = rewriter.lengths().Of(node.inputs[0]);
    for (size_t index = 0; index < sizes.size(); ++index) unchanged[index] = sizes[index] == shape[axes[index]];
  }
  return unchanged;
}

bool CopiesAtScaleOne(const Resize& resize) {
  const bool rounds_down =
      resize.rounding == NearestRounding::kFloor || resize.rounding == NearestRounding::kPreferFloor;
  if (resize.coordinates == Coordinates::kTfHalfPixelForNearest) {
    return resize.interpolation == Interpolation::kNearest && rounds_down;
  }
  return resize.coordinates != Coordinates::kCropAndResize;
}

}  // namespace

bool NarrowResize(Rewriter& rewriter, const Node& node) {
  const Resize* original = node.op.As<Resize>();
  if (!original || original->aspect_ratio != AspectRatio::kStretch || !CopiesAtScaleOne(*original)) return false;
  const int rank = rewriter[node.inputs[0]].shape.rank();
  if (rank == 0) return false;
  const Ints axes = original->axes.empty() ? AllAxes(rank) : NormalizedAxes(original->axes, rank);
  const std::vector<bool> unchanged = UnchangedAxes(rewriter, node, axes);

  // Kernels for pictures expect both spatial axes, even if only one changes. So the batch goes first, then the axes
  // where channels may be, and no more than that once two are left.
  Ints kept = AllAxes(std::ssize(axes));
  std::sort(kept.begin(), kept.end(), [&](int64_t a, int64_t b) { return axes[a] < axes[b]; });
  const auto drop_if_unchanged = [&](int64_t axis) {
    std::erase_if(kept, [&](int64_t index) { return axes[index] == axis && unchanged[index]; });
  };
  if (kept.size() > 1) drop_if_unchanged(0);
  if (kept.size() > 2) drop_if_unchanged(1);
  if (kept.size() > 2) drop_if_unchanged(rank - 1);
  Resize resize = *original;
  resize.axes = Permuted(axes, kept);
  if (resize.axes == axes) return false;
  const int operand = node.input(1) != kNone ? 1 : 2;
  std::vector<TensorId> inputs = {node.inputs[0], kNone, kNone};
  inputs[operand] = rewriter.Add(Gather{}, {node.inputs[operand], rewriter.Vector(kept)});
  return rewriter.Become(resize, inputs);
}

}  // namespace triga::passes
