#pragma once

#include "drivers/cpu/kernels/attention.h"
#include "drivers/cpu/layers/packing.h"

namespace triga::cpu {

/// The keys outside which `mask`, of `extent`, hides everything from every row. Both ends are multiples of `step`, or
/// the last key. A row that sees nothing needs them all, since it weighs them equally.
Interval VisibleKeys(const Kernels& kernels, StridedMatrix mask, Extent extent, int64_t step);

/// The weighted sums of values for a few queries, which take in the keys a tile at a time. All of it lies in memory
/// that the caller lends, so another object over the same memory is the same sums.
class AttentionSums {
 public:
  /// The keys in a tile, before rounding up to whole panels: their scores for a block of queries stay in L1, and short
  /// sequences need only one.
  static constexpr int64_t kTileKeys = 256;

  static int64_t Floats(Extent extent) {
    return RoundUp(extent.rows * (extent.columns + 3), kAlignment / sizeof(float));
  }

  AttentionSums(const Kernels& kernels, Extent extent, float* memory)
      : kernels_(kernels),
        extent_(extent),
        sums_{memory, extent.columns},
        largest_(memory + extent.rows * extent.columns),
        totals_(largest_ + extent.rows),
        factors_(totals_ + extent.rows) {}

  /// Leaves the sums themselves for the first tile to write.
  void Begin();

  /// Turns a tile's scores into the weights with which its values are to be added to sums(). If the mask's rows are not
  /// contiguous they are copied to `spare`.
  void Weigh(Rows<float> scores, int64_t keys, float scale, StridedMatrix mask, float* spare);
  Rows<float> sums() const { return sums_; }

  /// Takes in the sums of the same queries over other keys.
  void Merge(const AttentionSums& other);
  void Finish(Rows<float> out);

 private:
  const Kernels& kernels_;
  Extent extent_;
  Rows<float> sums_;
  float* largest_;
  float* totals_;
  float* factors_;
  bool first_tile_ = true;
};

}  // namespace triga::cpu
