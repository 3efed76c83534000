#include "drivers/cpu/layers/attention_sums.h"

#include <cmath>
#include <limits>

namespace triga::cpu {
namespace {

/// Exporters hide a key with minus infinity or with the lowest float. Either leaves it no weight beside one above this.
constexpr float kHidingMask = -1e30f;

bool HidesAll(const Kernels& kernels, const float* mask, int64_t count) {
  return mask[0] <= kHidingMask && kernels.fold(Fold::kMax, mask, count) <= kHidingMask;
}

}  // namespace

Interval VisibleKeys(const Kernels& kernels, StridedMatrix mask, Extent extent, int64_t step) {
  const int64_t keys = extent.columns;
  if (mask.data == nullptr || mask.column_step != 1 || keys <= step) return {0, keys};
  const int64_t pieces = CeilDiv(keys, step);
  Interval visible{pieces, 0};
  for (int64_t row = mask.row_step == 0 ? 0 : extent.rows - 1; row >= 0 && visible.size() < pieces; --row) {
    const auto hidden = [&](int64_t piece) {
      return HidesAll(kernels, mask.data + row * mask.row_step + piece * step, std::min(step, keys - piece * step));
    };
    Interval own{0, pieces};
    while (own.size() > 0 && hidden(own.begin)) ++own.begin;
    if (own.size() == 0) return {0, keys};
    while (own.end > visible.end && hidden(own.end - 1)) --own.end;
    visible = {std::min(visible.begin, own.begin), own.end};
  }
  return {visible.begin * step, std::min(keys, visible.end * step)};
}

void AttentionSums::Begin() {
  std::fill_n(largest_, extent_.rows, std::numeric_limits<float>::lowest());
  std::fill_n(totals_, extent_.rows, 0.0f);
}

void AttentionSums::Weigh(Rows<float> scores, int64_t keys, float scale, StridedMatrix mask, float* spare) {
  const Extent tile{extent_.rows, keys};
  if (mask.data != nullptr && mask.column_step != 1) {
    CopyMatrix(kernels_, mask, {spare, keys}, tile);
    mask = {spare, keys, 1};
  }
  kernels_.attention->softmax({scores, {mask.data, mask.row_step}, tile, scale, largest_, totals_, factors_});
  if (std::exchange(first_tile_, false)) return;
  kernels_.binary(BinaryKind::kMul)({{sums_.data, sums_.step}}, {{factors_, 1}, true}, sums_, extent_);
}

void AttentionSums::Merge(const AttentionSums& other) {
  for (int64_t row = 0; row < extent_.rows; ++row) {
    const float largest = std::max(largest_[row], other.largest_[row]);
    const float own = std::exp(largest_[row] - largest);
    const float others = std::exp(other.largest_[row] - largest);
    largest_[row] = largest;
    totals_[row] = own * totals_[row] + others * other.totals_[row];
    for (int64_t index = row * sums_.step; index < (row + 1) * sums_.step; ++index) {
      sums_.data[index] = own * sums_.data[index] + others * other.sums_.data[index];
    }
  }
}

void AttentionSums::Finish(Rows<float> out) {
  for (int64_t row = 0; row < extent_.rows; ++row) factors_[row] = totals_[row] == 0 ? 0 : 1 / totals_[row];
  kernels_.binary(BinaryKind::kMul)({{sums_.data, sums_.step}}, {{factors_, 1}, true}, out, extent_);
}

}  // namespace triga::cpu
