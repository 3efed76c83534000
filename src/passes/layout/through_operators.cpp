#include <algorithm>

#include "ir/ops/conversion.h"
#include "ir/ops/indexing.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/reduction.h"
#include "ir/ops/reshaping.h"
#include "ir/ops/resize.h"
#include "passes/axes.h"
#include "passes/layout/through.h"
#include "passes/match.h"
#include "passes/transposes.h"

namespace triga::passes {
namespace {

bool IsElementwise(const Op& op) {
  return op.Is<Unary>() || op.Is<Binary>() || op.Is<Compare>() || op.Is<Select>() || op.Is<Cast>() ||
         op.Is<Quantize>() || op.Is<Reinterpret>();
}

// One node on its way from after a Transpose to before it.
class Move {
 public:
  Move(Rewriter& rewriter, const Node& node, const Permutable& operand)
      : rewriter_(rewriter),
        node_(node),
        permutation_(operand.permutation),
        rank_(std::ssize(permutation_)),
        inputs_(node.inputs) {}

  std::optional<Permutable> Run() {
    const Op& op = node_.op;
    if (IsElementwise(op)) return Finish(op);
    if (op.Is<Concat>()) return Finish(WithAxis(*op.As<Concat>()));
    if (op.Is<Softmax>()) return Finish(WithAxis(*op.As<Softmax>()));
    if (op.Is<Normalize>()) return MoveNormalize(*op.As<Normalize>());
    if (op.Is<Resize>()) return MoveResize(*op.As<Resize>());
    if (op.Is<Slice>()) return MoveSlice();
    if (op.Is<Pad>()) return MoveWithListForEachAxis(2);
    if (op.Is<Tile>() || op.Is<Expand>()) return MoveWithListForEachAxis(1);
    if (op.Is<Reduce>()) return MoveReduce(*op.As<Reduce>());
    if (const auto* extreme = op.As<ArgExtreme>()) {
      return Finish(WithAxis(*extreme), extreme->keep_axis ? Ints{} : SourceAxes({extreme->axis}));
    }
    if (op.Is<Gather>()) return MoveGather(*op.As<Gather>());
    if (op.Is<MatMul>()) return MoveMatMul(*op.As<MatMul>());
    if (op.Is<ShapeOf>()) {
      AlignOperands();
      return Permutable{rewriter_.Add(Gather{}, {rewriter_.Add(op, inputs_), rewriter_.Vector(permutation_)})};
    }
    return {};
  }

 private:
  Ints SourceAxes(const Ints& axes) const { return Permuted(permutation_, NormalizedAxes(axes, rank_)); }

  template <class T>
  T WithAxis(T attributes) const {
    attributes.axis = SourceAxes({attributes.axis})[0];
    return attributes;
  }

  void AlignOperands() {
    for (size_t index = 0; index < OperandsInLayout(node_); ++index) {
      TensorId& id = inputs_[index];
      if (id == kNone) continue;
      const int rank = rewriter_[id].shape.rank();
      if (rank < rank_ && rewriter_[id].shape.elements() == 1) continue;
      if (rank < rank_) id = rewriter_.Add(Unsqueeze{}, {id, rewriter_.Vector(AllAxes(rank_ - rank))});
      id = Transposed(rewriter_, id, Inverse(permutation_));
    }
  }

  // `removed` are the axes of the source that the result lacks.
  Permutable Finish(const Op& op, const Ints& removed = {}) {
    AlignOperands();
    Permutable result{rewriter_.AddLike(node_.outputs[0], op, inputs_)};
    for (const int64_t axis : permutation_) {
      const auto earlier = std::count_if(removed.begin(), removed.end(), [&](int64_t other) { return other < axis; });
      if (!Contains(removed, axis)) result.permutation.push_back(axis - earlier);
    }
    return result;
  }

  Permutable MoveNormalize(Normalize normalize) {
    normalize.axes = SortedAxes(SourceAxes(normalize.axes), rank_);
    return Finish(normalize);
  }

  Permutable MoveResize(Resize resize) {
    resize.axes = SourceAxes(resize.axes.empty() ? AllAxes(rank_) : resize.axes);
    return Finish(resize);
  }

  std::optional<Permutable> MoveSlice() {
    const std::optional<Ints> axes = SlicedAxes(rewriter_.graph(), node_);
    if (!axes) return {};
    if (inputs_.size() < 4) inputs_.resize(4);
    inputs_[3] = rewriter_.Vector(SourceAxes(*axes));
    return Finish(node_.op);
  }

  // The second operand is so many lists, each with a value for every axis.
  std::optional<Permutable> MoveWithListForEachAxis(int64_t lists) {
    if (rewriter_[inputs_[1]].shape != Shape{lists * rank_}) return {};
    Ints indices;
    for (int64_t list = 0; list < lists; ++list) {
      for (const int64_t axis : Inverse(permutation_)) indices.push_back(list * rank_ + axis);
    }
    inputs_[1] = rewriter_.Add(Gather{}, {inputs_[1], rewriter_.Vector(indices)});
    return Finish(node_.op);
  }

  std::optional<Permutable> MoveReduce(const Reduce& reduce) {
    const std::optional<Ints> given = node_.input(1) == kNone ? AllAxes(rank_) : ConstantInts(rewriter_, inputs_[1]);
    if (!given) return {};
    const Ints axes = SortedAxes(SourceAxes(*given), rank_);
    inputs_ = {inputs_[0], rewriter_.Vector(axes)};
    return Finish(reduce, reduce.keep_axes ? Ints{} : axes);
  }

  std::optional<Permutable> MoveGather(const Gather& gather) {
    const Shape indices = rewriter_[inputs_[1]].shape;
    if (gather.batch_axes != 0 || !indices.ranked() || indices.rank() > 1) return {};
    return Finish(WithAxis(gather), indices.rank() == 0 ? SourceAxes({gather.axis}) : Ints{});
  }

  // One matrix on the right treats all axes on the left alike but the last.
  std::optional<Permutable> MoveMatMul(const MatMul& product) {
    if (product.transpose_a || permutation_.back() != rank_ - 1 || rewriter_[inputs_[1]].shape.rank() != 2) return {};
    return Finish(product);
  }

  Rewriter& rewriter_;
  const Node& node_;
  const Ints& permutation_;
  const int64_t rank_;
  std::vector<TensorId> inputs_;
};

}  // namespace

size_t OperandsInLayout(const Node& node) {
  const bool all = IsElementwise(node.op) || node.op.Is<Concat>() || node.op.Is<Normalize>();
  return all || node.inputs.empty() ? node.inputs.size() : 1;
}

std::optional<Permutable> ComputeBeforeTranspose(Rewriter& rewriter, const Node& node, const Permutable& operand) {
  return Move(rewriter, node, operand).Run();
}

}  // namespace triga::passes
