#pragma once

#include "drivers/cpu/layers/packing.h"
#include "drivers/cpu/layers/strided.h"

namespace triga::cpu {

/// A View whose last two axes are matrices, and whose other axes count them.
struct Matrices {
  Matrices(TensorId tensor, const View& view)
      : root(tensor),
        offset(view.offset),
        extent{view.shape[view.shape.rank() - 2], view.shape.back()},
        row_step(view.strides[view.shape.rank() - 2]),
        column_step(extent.columns == 1 ? 1 : view.strides.back()) {}

  Matrices Transposed() const {
    Matrices result = *this;
    result.extent = {extent.columns, extent.rows};
    result.row_step = column_step;
    result.column_step = row_step;
    return result;
  }

  /// The matrix that lies `start` elements in, from row `row` down.
  StridedMatrix At(const Frame& frame, int64_t start, int64_t row = 0) const {
    return {frame.At<float>(root) + offset + start + row * row_step, row_step, column_step};
  }

  /// What RowsAt needs.
  int64_t ScratchFloats(int64_t rows) const { return column_step == 1 ? 0 : rows * extent.columns; }

  /// Some of a matrix's rows as a left operand: in place if they are contiguous, otherwise copied to `scratch`.
  Rows<const float> RowsAt(const Kernels& kernels, const Frame& frame, int64_t start, Interval rows,
                           float* scratch) const {
    const StridedMatrix matrix = At(frame, start, rows.begin);
    if (column_step == 1) return {matrix.data, row_step};
    CopyMatrix(kernels, matrix, {scratch, extent.columns}, {rows.size(), extent.columns});
    return {scratch, extent.columns};
  }

  TensorId root;
  int64_t offset;
  Extent extent;
  int64_t row_step;
  int64_t column_step;
};

/// `a`, of `rows` plain rows, times all of a packed matrix.
inline void MultiplyRows(const Kernels& kernels, Rows<const float> a, int64_t rows, const float* packed,
                         const Panels& panels, const FloatEpilogue& epilogue) {
  const Run run{0, panels.depth};
  MultiplyFloats(kernels, {a.data, a.step, &run}, rows, packed, panels, {0, panels.count()}, epilogue);
}

/// The stride with which `view` is read along `axis` of a shape of `rank` that it is broadcast to.
inline int64_t BroadcastStep(const View& view, int axis, int rank) {
  const int own = axis - (rank - view.shape.rank());
  return own < 0 || view.shape[own] == 1 ? 0 : view.strides[own];
}

/// A View of [batch, head, rows, columns].
struct Heads {
  Heads(TensorId tensor, const View& view)
      : matrices(tensor, view), batch_step(BroadcastStep(view, 0, 4)), head_step(BroadcastStep(view, 1, 4)) {}

  int64_t Start(int64_t batch, int64_t head) const { return batch * batch_step + head * head_step; }
  StridedMatrix At(const Frame& frame, int64_t batch, int64_t head, int64_t row = 0) const {
    return matrices.At(frame, Start(batch, head), row);
  }

  Matrices matrices;
  int64_t batch_step;
  int64_t head_step;
};

}  // namespace triga::cpu
