#pragma once

#include "drivers/cpu/layer.h"

namespace triga::cpu {

/// How the columns of a right operand are divided into panels, each stored whole before the next.
struct Panels {
  /// Panels as wide as `most_vectors` allows, and of nearly equal width.
  static Panels Of(int64_t depth, int64_t columns, int lanes, int most_vectors);

  int64_t count() const { return CeilDiv(columns, width); }
  int64_t padded_columns() const { return RoundUp(columns, lanes); }
  int64_t elements() const { return depth * padded_columns(); }

  int64_t First(int64_t panel) const { return panel * width; }
  int64_t Columns(int64_t panel) const { return std::min(width, columns - First(panel)); }
  int64_t PaddedColumns(int64_t panel) const { return RoundUp(Columns(panel), lanes); }
  int64_t Offset(int64_t panel) const { return First(panel) * depth; }

  int64_t depth = 0;
  int64_t columns = 0;
  int64_t width = 1;
  int64_t lanes = 1;
};

/// A depth at which every weight is zero.
inline constexpr int64_t kZeroDepth = -1;

/// A matrix within a constant. Element (depth, column) is at first + depth_offsets[depth] + column * column_step.
struct WeightMatrix {
  const Tensor& tensor;
  int64_t first = 0;
  int64_t columns = 0;
  int64_t column_step = 0;
  Ints depth_offsets;
};

/// Writes one panel as [depth / group][padded columns][group]. The constant may lie at any alignment.
template <class T>
void PackPanel(const WeightMatrix& matrix, const std::byte* data, const Panels& panels, int64_t panel, int group,
               T* out);

/// All panels, on all threads.
template <class T>
void PackPanels(const WeightMatrix& matrix, const Panels& panels, int group, ThreadPool& threads, T* out) {
  const std::byte* data = matrix.tensor.data.bytes().data();
  threads.For(panels.count(),
              [&](int64_t panel, int) { PackPanel(matrix, data, panels, panel, group, out + panels.Offset(panel)); });
}

/// A matrix that is known only while running.
struct StridedMatrix {
  const float* data = nullptr;
  int64_t row_step = 0;
  int64_t column_step = 0;
};

/// Copies `extent` of a matrix to plain rows, with the fastest kernel that its steps allow.
void CopyMatrix(const Kernels& kernels, StridedMatrix from, Rows<float> to, Extent extent);

/// Packs a run-time right operand, whose rows are the depths.
void PackMatrix(const Kernels& kernels, StridedMatrix matrix, const Panels& panels, float* out);

/// The real values of a bias from `first`, then zeros up to `padded`. All zeros if there is no bias.
void CopyBias(const Tensor* bias, int64_t first, int64_t count, int64_t padded, float* out);

/// The most products that are summed in float16 before they join a float32 total. The error of such a sum grows as the
/// root of its length, and is about 0.15% here.
inline constexpr int64_t kMostHalfDepth = 128;

/// `a` times some panels of `weights`, with the depth in blocks that stay in cache. The epilogue's pointers are those
/// of column 0. `Element`, of both operands, is float or Half.
template <class Element>
void MultiplyFloats(const Kernels& kernels, const Patches& a, int64_t rows, const Element* weights,
                    const Panels& panels, Interval which, const FloatEpilogue& epilogue);

}  // namespace triga::cpu
