#include "ir/ops/movement.h"

#include <algorithm>

#include "ir/ops/rules.h"
#include "ir/ops/walk.h"

namespace triga {
namespace {

void CopyStrided(const TensorView& from, const StridedRead& read, const TensorView& to) {
  const int64_t size = SizeOf(to.dtype);
  Walk(to.shape, {read.strides}).ForEachRun(INT64_MAX, [&](const Walk::Run& run) {
    const auto [offset, length, stride] = run.operands[0];
    const std::byte* source = from.as<std::byte>() + (read.offset + offset) * size;
    std::byte* destination = to.as<std::byte>() + run.position * size;
    if (stride == 1) return CopyBytes(destination, source, length * size);
    for (int64_t i = 0; i < length; ++i) CopyBytes(destination + i * size, source + i * stride * size, size);
  });
}

Shape Permuted(const Shape& values, const Ints& permutation) {
  Shape result = values;
  for (int axis = 0; axis < values.rank(); ++axis) {
    result[axis] = values[permutation.empty() ? values.rank() - 1 - axis : permutation[axis]];
  }
  return result;
}

/// The elements that a Slice takes along one axis of length `length`.
Stretch SliceAlong(int64_t length, int64_t start, int64_t end, int64_t step) {
  if (length == 0) return {0, 0, 1};
  if (start < 0) start += length;
  if (end < 0) end += length;
  step = std::clamp(step, -length, length);
  start = std::clamp<int64_t>(start, 0, step > 0 ? length : length - 1);
  end = step > 0 ? std::clamp<int64_t>(end, 0, length) : std::clamp<int64_t>(end, -1, length - 1);
  const int64_t distance = step > 0 ? end - start : start - end;
  if (distance <= 0) return {0, 0, 1};
  return {start, (distance - 1) / std::abs(step) + 1, step};
}

/// What a Slice takes along each axis, as far as that is known.
struct SlicePlan {
  explicit SlicePlan(Operands in)
      : shape(in[0].shape), starts(Shape::Filled(shape.rank(), 0)), steps(Shape::Filled(shape.rank(), 1)) {
    const IndexList start(in[1], "the starts");
    const IndexList end(in[2], "the ends");
    const IndexList axes(in[3], "the axes");
    const IndexList step(in[4], "the steps");
    const int64_t count = in[3] ? axes.size() : start.size();
    start.RequireSize(count);
    end.RequireSize(count);
    if (in[4]) step.RequireSize(count);
    if (!shape.ranked()) return;
    if (count == kUnknown || !axes.known()) {
      shape = UnknownShape(shape.rank());
      return;
    }
    AxisSet seen;
    for (int64_t i = 0; i < count; ++i) {
      const int axis = seen.Insert(shape, in[3] ? axes[i] : i);
      if (step.known(i) && step[i] == 0) InvalidModel("a step may not be 0");
      if (shape[axis] == kUnknown || !start.known(i) || !end.known(i) || (in[4] && !step.known(i))) {
        shape[axis] = kUnknown;
        continue;
      }
      const Stretch taken = SliceAlong(shape[axis], start[i], end[i], in[4] ? step[i] : 1);
      starts[axis] = taken.offset;
      shape[axis] = taken.length;
      steps[axis] = taken.stride;
    }
  }

  Shape shape;
  Shape starts;
  Shape steps;
};

StridedRead SliceRead(Operands in) {
  const SlicePlan plan(in);
  StridedRead read{0, DenseStrides(in[0].shape)};
  for (int axis = 0; axis < plan.shape.rank(); ++axis) {
    read.offset += plan.starts[axis] * read.strides[axis];
    read.strides[axis] *= plan.steps[axis];
  }
  return read;
}

/// Writes the part of a Tile's output that one block of its input, from `axis` inwards, gives. Advances both pointers.
void TileFrom(int axis, Operands in, const std::byte*& source, std::byte*& destination) {
  const Shape& shape = in[0].shape;
  const std::byte* first = destination;
  if (axis + 1 == shape.rank()) {
    const size_t size = shape[axis] * SizeOf(in[0].dtype);
    CopyBytes(destination, source, size);
    source += size;
    destination += size;
  } else {
    for (int64_t i = 0; i < shape[axis]; ++i) TileFrom(axis + 1, in, source, destination);
  }
  const size_t block = destination - first;
  for (int64_t repeat = IndexAt(in[1], axis); repeat > 1; --repeat, destination += block) {
    CopyBytes(destination, first, block);
  }
}

}  // namespace

StridedRead StridedReadOf(const Op& op, Operands in, const Shape& output) {
  if (const auto* transpose = op.As<Transpose>())
    return {0, Permuted(DenseStrides(in[0].shape), transpose->permutation)};
  if (op.Is<Slice>()) return SliceRead(in);
  return {0, BroadcastStrides(in[0].shape, output)};
}

void Transpose::Infer(Operands in, OutputTypes out) const {
  const Shape input = permutation.empty() ? in[0].shape : ShapeOfRank(in[0], std::ssize(permutation), "the input");
  AxisSet seen;
  for (const int64_t axis : permutation) {
    if (seen.Insert(input, axis) != axis) InvalidModel("the permutation may not hold the negative axis {}", axis);
  }
  SetOutput(out, 0, in[0].dtype, Permuted(input, permutation));
}

void Transpose::Evaluate(Operands in, Operands out) const {
  CopyStrided(in[0], {0, Permuted(DenseStrides(in[0].shape), permutation)}, out[0]);
}

void Slice::Infer(Operands in, OutputTypes out) const { SetOutput(out, 0, in[0].dtype, SlicePlan(in).shape); }

void Slice::Evaluate(Operands in, Operands out) const { CopyStrided(in[0], SliceRead(in), out[0]); }

void Expand::Infer(Operands in, OutputTypes out) const {
  const IndexList lengths(in[1], "the shape");
  Shape shape = UnknownShape(lengths.size());
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = lengths.Length(axis);
  SetOutput(out, 0, in[0].dtype, Broadcast(in[0].shape, shape));
}

void Expand::Evaluate(Operands in, Operands out) const {
  CopyStrided(in[0], {0, BroadcastStrides(in[0].shape, out[0].shape)}, out[0]);
}

void Tile::Infer(Operands in, OutputTypes out) const {
  const IndexList repeats(in[1], "the repeats");
  Shape shape = in[0].shape.ranked() ? in[0].shape : UnknownShape(repeats.size());
  if (shape.ranked()) repeats.RequireSize(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = Shape{shape[axis], repeats.Length(axis)}.elements();
  SetOutput(out, 0, in[0].dtype, shape);
}

void Tile::Evaluate(Operands in, Operands out) const {
  if (in[0].shape.rank() == 0) return CopyElements(in[0], out[0]);
  const std::byte* source = in[0].as<std::byte>();
  std::byte* destination = out[0].as<std::byte>();
  TileFrom(0, in, source, destination);
}

void Concat::Infer(Operands in, OutputTypes out) const {
  Shape shape = Shape::Unranked();
  int64_t total = 0;
  for (const TensorView& part : in) {
    if (!part) InvalidModel("an input is missing");
    RequireType(part, in[0].dtype, "every input");
    const int64_t length = part.shape.ranked() ? part.shape[part.shape.Axis(axis)] : kUnknown;
    total = total == kUnknown || length == kUnknown ? kUnknown : CheckedAdd(total, length);
    if (!part.shape.ranked()) continue;
    if (!shape.ranked()) shape = UnknownShape(part.shape.rank());
    RequireShape(part, shape, "every input");
    for (int other = 0; other < shape.rank(); ++other) shape[other] = std::max(shape[other], part.shape[other]);
    shape[shape.Axis(axis)] = kUnknown;
  }
  if (shape.ranked()) shape[shape.Axis(axis)] = total;
  SetOutput(out, 0, in[0].dtype, shape);
}

void Concat::Evaluate(Operands in, Operands out) const {
  const int joined = out[0].shape.Axis(axis);
  const AroundAxis whole(out[0].shape, joined);
  const int64_t slice = whole.inner * SizeOf(out[0].dtype);
  std::byte* destination = out[0].as<std::byte>();
  for (const TensorView& part : in) {
    const int64_t block = part.shape[joined] * slice;
    for (int64_t outer = 0; outer < whole.outer; ++outer) {
      CopyBytes(destination + outer * whole.length * slice, part.as<std::byte>() + outer * block, block);
    }
    destination += block;
  }
}

}  // namespace triga
