#include "ir/ops/indexing.h"

#include "ir/ops/elementwise.h"
#include "ir/ops/rules.h"
#include "ir/ops/walk.h"

namespace triga {
namespace {

/// Element `position` of `indices`, as an index into an axis of `length`.
inline int64_t CheckedIndex(const TensorView& indices, int64_t position, int64_t length) {
  const int64_t index = IndexAt(indices, position);
  if (index < -length || index >= length) {
    InvalidArgument("the index {} is out of range for an axis of length {}", index, length);
  }
  return index < 0 ? index + length : index;
}

void CheckBatchAxes(const Shape& x, const Shape& indices, int64_t batch_axes, int64_t most) {
  if (batch_axes < 0 || batch_axes > most || !Compatible(Part(x, 0, batch_axes), Part(indices, 0, batch_axes))) {
    InvalidModel("the input {} and the indices {} do not share {} batch axes", x, indices, batch_axes);
  }
}

/// The shape of the elements that the indices of GatherElements or ScatterElements name.
Shape NamedElementsShape(Operands in, int64_t axis) {
  RequireIndices(in[1], "the indices");
  const Shape& x = in[0].shape;
  if (!x.ranked()) return in[1].shape;
  const Shape indices = ShapeOfRank(in[1], x.rank(), "the indices");
  const int indexed = x.Axis(axis);
  for (int other = 0; other < x.rank(); ++other) {
    if (other != indexed && x[other] != kUnknown && indices[other] > x[other]) {
      InvalidModel("the indices {} are longer than the input {} on axis {}", indices, x, other);
    }
  }
  return indices;
}

/// Calls visit(position among the indices, offset in x) for each of those elements.
void ForEachNamedElement(Operands in, int64_t axis, const auto& visit) {
  const int indexed = in[0].shape.Axis(axis);
  const int64_t length = in[0].shape[indexed];
  Shape strides = DenseStrides(in[0].shape);
  const int64_t step = std::exchange(strides[indexed], 0);
  Walk(in[1].shape, {strides}).ForEachRun(INT64_MAX, [&](const Walk::Run& run) {
    const Stretch x = run.operands[0];
    for (int64_t i = 0; i < run.length; ++i) {
      visit(run.position + i, x.offset + i * x.stride + CheckedIndex(in[1], run.position + i, length) * step);
    }
  });
}

/// The shape of the slices that the tuples of GatherND or ScatterND name.
Shape NamedSlicesShape(Operands in, int64_t batch_axes) {
  RequireIndices(in[1], "the indices");
  const Shape& x = in[0].shape;
  const Shape& indices = in[1].shape;
  if (!x.ranked() || !indices.ranked()) return Shape::Unranked();
  CheckBatchAxes(x, indices, batch_axes, std::min(x.rank(), indices.rank() - 1));
  if (indices.back() == kUnknown) return Shape::Unranked();
  if (indices.back() > x.rank() - batch_axes) InvalidModel("the indices {} name more axes than {} has", indices, x);
  return Joined(Part(indices, 0, indices.rank() - 1), Part(x, batch_axes + indices.back(), x.rank()));
}

/// Calls visit(offset among the slices, offset in x, length), all in elements, for each of those slices.
void ForEachNamedSlice(Operands in, int batch_axes, const auto& visit) {
  const Shape& x = in[0].shape;
  const Shape& indices = in[1].shape;
  const int depth = static_cast<int>(indices.back());
  const int64_t batches = x.Product(0, batch_axes);
  const int64_t tuples = indices.Product(batch_axes, indices.rank() - 1);
  const int64_t length = x.Product(batch_axes + depth, x.rank());
  for (int64_t batch = 0, tuple = 0; batch < batches; ++batch) {
    for (; tuple < (batch + 1) * tuples; ++tuple) {
      int64_t slice = batch;
      for (int i = 0; i < depth; ++i) {
        slice = slice * x[batch_axes + i] + CheckedIndex(in[1], tuple * depth + i, x[batch_axes + i]);
      }
      visit(tuple * length, slice * length, length);
    }
  }
}

void InferScatter(Operands in, const Shape& updates, OutputTypes out) {
  RequireType(in[2], in[0].dtype, "the updates");
  RequireShape(in[2], updates, "the updates");
  SetOutput(out, 0, in[0].dtype, in[0].shape);
}

/// Puts runs of updates into a result.
class Updater {
 public:
  Updater(ScatterUpdate update, const TensorView& updates, const TensorView& result)
      : update_(update), updates_(updates), result_(result), size_(SizeOf(result.dtype)) {}

  void operator()(int64_t update_offset, int64_t result_offset, int64_t length = 1) const {
    std::byte* source = updates_.as<std::byte>() + update_offset * size_;
    std::byte* target = result_.as<std::byte>() + result_offset * size_;
    if (update_ == ScatterUpdate::kReplace) return CopyBytes(target, source, length * size_);
    const TensorView operands[] = {{result_.dtype, {length}, target}, {result_.dtype, {length}, source}};
    Binary{Combination()}.Evaluate(std::span<const TensorView>(operands), std::span(operands, 1));
  }

 private:
  BinaryKind Combination() const {
    if (update_ == ScatterUpdate::kAdd) return BinaryKind::kAdd;
    if (update_ == ScatterUpdate::kMul) return BinaryKind::kMul;
    return update_ == ScatterUpdate::kMin ? BinaryKind::kMin : BinaryKind::kMax;
  }

  ScatterUpdate update_;
  const TensorView& updates_;
  const TensorView& result_;
  int64_t size_;
};

}  // namespace

void Gather::Infer(Operands in, OutputTypes out) const {
  RequireIndices(in[1], "the indices");
  const Shape& x = in[0].shape;
  const Shape& indices = in[1].shape;
  if (!x.ranked() || !indices.ranked()) return SetOutput(out, 0, in[0].dtype, Shape::Unranked());
  const int indexed = x.Axis(axis);
  CheckBatchAxes(x, indices, batch_axes, std::min(indexed, indices.rank()));
  const Shape front = Joined(Part(x, 0, indexed), Part(indices, batch_axes, indices.rank()));
  SetOutput(out, 0, in[0].dtype, Joined(front, Part(x, indexed + 1, x.rank())));
}

void Gather::Evaluate(Operands in, Operands out) const {
  const AroundAxis x(in[0].shape, in[0].shape.Axis(axis));
  const int64_t rows_per_batch = x.outer / in[0].shape.Product(0, batch_axes);
  const int64_t count = in[1].shape.Product(batch_axes, in[1].shape.rank());
  const int64_t slice = x.inner * SizeOf(in[0].dtype);
  std::byte* destination = out[0].as<std::byte>();
  for (int64_t row = 0; row < x.outer; ++row) {
    const std::byte* source = in[0].as<std::byte>() + row * x.length * slice;
    const int64_t first = batch_axes == 0 ? 0 : row / rows_per_batch * count;
    for (int64_t i = 0; i < count; ++i, destination += slice) {
      CopyBytes(destination, source + CheckedIndex(in[1], first + i, x.length) * slice, slice);
    }
  }
}

void GatherElements::Infer(Operands in, OutputTypes out) const {
  SetOutput(out, 0, in[0].dtype, NamedElementsShape(in, axis));
}

void GatherElements::Evaluate(Operands in, Operands out) const {
  const int64_t size = SizeOf(in[0].dtype);
  ForEachNamedElement(in, axis, [&](int64_t position, int64_t offset) {
    CopyBytes(out[0].as<std::byte>() + position * size, in[0].as<std::byte>() + offset * size, size);
  });
}

void GatherND::Infer(Operands in, OutputTypes out) const {
  SetOutput(out, 0, in[0].dtype, NamedSlicesShape(in, batch_axes));
}

void GatherND::Evaluate(Operands in, Operands out) const {
  const int64_t size = SizeOf(in[0].dtype);
  ForEachNamedSlice(in, batch_axes, [&](int64_t position, int64_t offset, int64_t length) {
    CopyBytes(out[0].as<std::byte>() + position * size, in[0].as<std::byte>() + offset * size, length * size);
  });
}

void ScatterElements::Infer(Operands in, OutputTypes out) const { InferScatter(in, NamedElementsShape(in, axis), out); }

void ScatterElements::Evaluate(Operands in, Operands out) const {
  CopyElements(in[0], out[0]);
  ForEachNamedElement(in, axis, Updater(update, in[2], out[0]));
}

void ScatterND::Infer(Operands in, OutputTypes out) const { InferScatter(in, NamedSlicesShape(in, 0), out); }

void ScatterND::Evaluate(Operands in, Operands out) const {
  CopyElements(in[0], out[0]);
  ForEachNamedSlice(in, 0, Updater(update, in[2], out[0]));
}

}  // namespace triga
