#include "drivers/cpu/layers/packing.h"

#include <array>
#include <cstring>

namespace triga::cpu {
namespace {

/// A block of a panel is read once for every tile of rows, so it should stay in L2 beside the rows themselves.
constexpr int64_t kBlockFloats = (128 << 10) / sizeof(float);

int64_t FloatBlockDepth(const Panels& panels) {
  if (panels.depth * panels.width <= kBlockFloats) return panels.depth;
  return Partition::OfAtMost(panels.depth, kBlockFloats / panels.width).largest();
}

/// The next piece of a row's runs that is `depth` long at most, and that fits in `runs`.
class RunSplitter {
 public:
  explicit RunSplitter(const Patches& a) : next_(a.runs), end_(a.runs + a.run_count) {}

  bool done() const { return next_ == end_; }

  /// Returns the depth taken.
  int64_t Take(int64_t depth, Patches& block) {
    block.runs = runs_.data();
    int64_t taken = 0;
    for (block.run_count = 0; !done() && taken < depth && block.run_count < std::ssize(runs_); ++block.run_count) {
      const int64_t length = std::min(next_->length - used_, depth - taken);
      runs_[block.run_count] = {next_->offset + used_, length};
      taken += length;
      used_ += length;
      if (used_ == next_->length) ++next_, used_ = 0;
    }
    return taken;
  }

 private:
  const Run* next_;
  const Run* end_;
  int64_t used_ = 0;
  std::array<Run, 16> runs_;
};

}  // namespace

Panels Panels::Of(int64_t depth, int64_t columns, int lanes, int most_vectors) {
  const int64_t vectors = std::max<int64_t>(1, CeilDiv(columns, lanes));
  int64_t wide = CeilDiv(vectors, CeilDiv(vectors, most_vectors));
  // A last panel of one vector needs a load for each multiplication.
  if (wide > 2 && vectors % wide == 1 && vectors % (wide - 1) == 0 && vectors < 8 * wide) --wide;
  return {depth, columns, wide * lanes, lanes};
}

template <class T>
void PackPanel(const WeightMatrix& matrix, const std::byte* data, const Panels& panels, int64_t panel, int group,
               T* out) {
  const int64_t columns = panels.Columns(panel);
  const int64_t padded = panels.PaddedColumns(panel);
  const int64_t step = matrix.column_step * sizeof(T);
  // Columns that lie far apart would evict each other from L1, so only a few are read side by side.
  const int64_t together = matrix.column_step == 1 ? padded : std::min<int64_t>(8, padded);
  for (int64_t left = 0; left < padded; left += together) {
    const int64_t real = std::clamp<int64_t>(columns - left, 0, together);
    const int64_t width = std::min(together, padded - left);
    const int64_t corner = matrix.first + (panels.First(panel) + left) * matrix.column_step;
    for (int64_t depth = 0; depth < panels.depth; depth += group) {
      for (int64_t member = 0; member < group; ++member) {
        const int64_t offset = matrix.depth_offsets[depth + member];
        T* to = out + depth * padded + left * group + member;
        int64_t column = 0;
        if (offset != kZeroDepth && real > 0) {
          const std::byte* from = data + (corner + offset) * sizeof(T);
          for (; column < real; ++column) std::memcpy(to + column * group, from + column * step, sizeof(T));
        }
        for (; column < width; ++column) to[column * group] = 0;
      }
    }
  }
}

template void PackPanel(const WeightMatrix&, const std::byte*, const Panels&, int64_t, int, float*);
template void PackPanel(const WeightMatrix&, const std::byte*, const Panels&, int64_t, int, int8_t*);

void CopyMatrix(const Kernels& kernels, StridedMatrix from, Rows<float> to, Extent extent) {
  if (from.column_step == 1) return kernels.unary(FunctionKind::kIdentity)({}, {from.data, from.row_step}, to, extent);
  if (from.row_step == 1) return kernels.transpose({from.data, from.column_step}, to, {extent.columns, extent.rows});
  for (int64_t row = 0; row < extent.rows; ++row) {
    for (int64_t column = 0; column < extent.columns; ++column) {
      to.data[row * to.step + column] = from.data[row * from.row_step + column * from.column_step];
    }
  }
}

void PackMatrix(const Kernels& kernels, StridedMatrix matrix, const Panels& panels, float* out) {
  for (int64_t panel = 0; panel < panels.count(); ++panel) {
    const Rows<float> rows{out + panels.Offset(panel), panels.PaddedColumns(panel)};
    if (rows.step != panels.Columns(panel)) std::fill_n(rows.data, panels.depth * rows.step, 0.0f);
    CopyMatrix(kernels, {matrix.data + panels.First(panel) * matrix.column_step, matrix.row_step, matrix.column_step},
               rows, {panels.depth, panels.Columns(panel)});
  }
}

void CopyBias(const Tensor* bias, int64_t first, int64_t count, int64_t padded, float* out) {
  std::fill_n(out, padded, 0.0f);
  if (!bias) return;
  // Only the part is converted, since a convolution calls this for each of its groups.
  const TensorView whole = bias->view();
  TensorView part{whole.dtype, {count}, whole.as<std::byte>() + first * SizeOf(whole.dtype), whole.quantization};
  Quantization channels;
  if (whole.quantization && whole.quantization->per_axis()) {
    const auto& [scales, zero_points, axis] = *whole.quantization;
    channels = {{scales.begin() + first, scales.begin() + first + count},
                {zero_points.begin() + first, zero_points.begin() + first + count}};
    part.quantization = &channels;
  }
  ConvertValues(part, {DType::kFloat32, part.shape, out});
}

template <class Element>
void MultiplyFloats(const Kernels& kernels, const Patches& a, int64_t rows, const Element* weights,
                    const Panels& panels, Interval which, const FloatEpilogue& epilogue) {
  constexpr bool kIsHalf = std::is_same_v<Element, Half>;
  const auto multiply = kIsHalf ? kernels.half.multiply : kernels.multiply;
  const int64_t block_depth = kIsHalf ? kMostHalfDepth : FloatBlockDepth(panels);
  for (int64_t panel = which.begin; panel < which.end; ++panel) {
    const int64_t first = panels.First(panel);
    const int64_t padded = panels.PaddedColumns(panel);
    const Element* block = weights + panels.Offset(panel);
    PanelProduct product{a, block, {rows, panels.Columns(panel)}, block + panels.depth * padded};
    FloatEpilogue ending = epilogue;
    ending.out.data += first;
    if (ending.bias) ending.bias += first;
    if (ending.addend.data) ending.addend.data += first;
    if (panels.depth <= block_depth) {
      multiply(product, ending);
      continue;
    }
    for (RunSplitter splitter(a); !splitter.done();) {
      product.weights = block;
      product.upcoming = block += splitter.Take(block_depth, product.a) * padded;
      ending.bounds = splitter.done() ? epilogue.bounds : Bounds{};
      multiply(product, ending);
      ending = {.out = ending.out, .addend = {ending.out.data, ending.out.step}};
    }
  }
}

template void MultiplyFloats(const Kernels&, const Patches&, int64_t, const float*, const Panels&, Interval,
                             const FloatEpilogue&);
template void MultiplyFloats(const Kernels&, const Patches&, int64_t, const Half*, const Panels&, Interval,
                             const FloatEpilogue&);

}  // namespace triga::cpu
