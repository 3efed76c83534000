#include "ir/ops/matmul.h"

#include <algorithm>

#include "ir/ops/rules.h"
#include "ir/ops/walk.h"

namespace triga {
namespace {

/// An operand as a batch of matrices, each a number of lines along the axis that is summed over.
struct Factor {
  /// `summed_last` says whether that axis is the operand's last.
  Factor(const Shape& shape, bool summed_last) : is_vector(shape.rank() == 1), depth(shape.back()) {
    if (is_vector) return;
    batch = Part(shape, 0, shape.rank() - 2);
    lines = shape[shape.rank() - 2];
    if (!summed_last) std::swap(lines, depth);
    contiguous = summed_last;
  }

  /// Copies matrix `index` to `values`, one line after another.
  template <class T>
  void Read(const TensorView& operand, int64_t index, std::vector<T>& values) const {
    values.resize(lines * depth);
    for (int64_t line = 0; line < lines; ++line) {
      T* destination = values.data() + line * depth;
      const Stretch stretch{index * lines * depth + (contiguous ? line * depth : line), depth, contiguous ? 1 : lines};
      const T* loaded = Load(operand, stretch, destination);
      if (loaded != destination) std::copy_n(loaded, depth, destination);
    }
  }

  bool is_vector;
  bool contiguous = true;
  Shape batch;
  int64_t lines = 1;
  int64_t depth;
};

Shape ProductShape(const MatMul& op, Operands in) {
  if (!in[0].shape.ranked() || !in[1].shape.ranked()) return Shape::Unranked();
  if (in[0].shape.rank() < 1 + op.transpose_a || in[1].shape.rank() < 1 + op.transpose_b) {
    InvalidModel("{} and {} have too few axes to be multiplied", in[0].shape, in[1].shape);
  }
  const Factor a(in[0].shape, !op.transpose_a);
  const Factor b(in[1].shape, op.transpose_b);
  if (!Compatible(a.depth, b.depth)) {
    InvalidModel("{} and {} cannot be multiplied: their inner lengths are {} and {}", in[0].shape, in[1].shape, a.depth,
                 b.depth);
  }
  Shape shape = Broadcast(a.batch, b.batch);
  if (!a.is_vector) shape.push_back(a.lines);
  if (!b.is_vector) shape.push_back(b.lines);
  return shape;
}

/// Sums in T, which is double or, for integers, uint64_t.
template <class T>
void MultiplyMatrices(const MatMul& op, Operands in, const TensorView& out) {
  const Factor a(in[0].shape, !op.transpose_a);
  const Factor b(in[1].shape, op.transpose_b);
  const ReadAs<T> bias(in[2]);
  const Shape batch = Broadcast(a.batch, b.batch);
  std::vector<T> rows;
  std::vector<T> columns;
  std::vector<T> sums(a.lines * b.lines);
  int64_t matrix_in_columns = -1;
  const Walk walk(batch, {BroadcastStrides(a.batch, batch), BroadcastStrides(b.batch, batch)});
  walk.ForEachRun(1, [&](const Walk::Run& run) {
    a.Read(in[0], run.operands[0].offset, rows);
    if (std::exchange(matrix_in_columns, run.operands[1].offset) != run.operands[1].offset) {
      b.Read(in[1], matrix_in_columns, columns);
    }
    for (int64_t column = 0; column < b.lines; ++column) {
      for (int64_t row = 0; row < a.lines; ++row) {
        T sum = Dot(rows.data() + row * a.depth, columns.data() + column * a.depth, a.depth);
        if (in[2]) sum += bias[column];
        if constexpr (std::is_floating_point_v<T>) sum = op.activation(sum);
        sums[row * b.lines + column] = sum;
      }
    }
    Store<T>(sums, out, run.position * std::ssize(sums));
  });
}

}  // namespace

void MatMul::Infer(Operands in, OutputTypes out) const {
  RequireNumber(in[0], "the first input");
  RequireType(in[1], in[0].dtype, "the second input");
  RequireType(in[2], in[0].dtype, "the bias");
  if (!activation.identity()) RequireFloat(in[0], "the input of a product with an activation");
  activation.Check(in[0].dtype);
  const Shape shape = ProductShape(*this, in);
  RequireShape(in[2], {shape.ranked() ? Factor(in[1].shape, transpose_b).lines : kUnknown}, "the bias");
  SetOutput(out, 0, in[0].dtype, shape);
}

void MatMul::Evaluate(Operands in, Operands out) const {
  if (IsFloat(in[0].dtype)) return MultiplyMatrices<double>(*this, in, out[0]);
  MultiplyMatrices<uint64_t>(*this, in, out[0]);
}

void IntegerMatMul::Infer(Operands in, OutputTypes out) const {
  RequirePlainBytes(in[0], in[2], "the first input");
  RequirePlainBytes(in[1], in[3], "the second input");
  RequireBroadcastsTo(in[2], in[0].shape, "the first zero point");
  RequireBroadcastsTo(in[3], in[1].shape, "the second zero point");
  SetOutput(out, 0, DType::kInt32, ProductShape({}, in));
}

void IntegerMatMul::Evaluate(Operands in, Operands out) const {
  const Array a = Centered(in[0], in[2]);
  const Array b = Centered(in[1], in[3]);
  MultiplyMatrices<double>({}, std::vector{a.view(), b.view()}, out[0]);
}

}  // namespace triga
