#pragma once

#include "drivers/cpu/kernels/kernels.h"

// The product with block-quantized weights. The left operand is rounded to 8 bits a block at a time, so a block's sum
// is one of integers, and is scaled once.
namespace triga::cpu {

/// What a block of rounded inputs comes with.
struct RoundedBlock {
  float step;     ///< The real value of 1.
  float total;    ///< The sum of its real values.
  int32_t start;  ///< Added to its products with the stored codes, this gives those with the codes less the middle one.
};

/// Rows of rounded inputs, `blocks * block` values long.
struct RoundedRows {
  void* values = nullptr;
  RoundedBlock* scales = nullptr;
  int64_t blocks = 0;
  int64_t block = 0;
};

/// out = a times one panel of weights, plus the bias. Each output row is the sum of `terms` consecutive rows of `a`.
///
/// For each block, a panel has its codes as [block / group][columns][group], a scale for each column and, if `shifted`,
/// for each column the middle code less its zero point. Two consecutive groups of 4-bit codes share their bytes.
struct BlockProduct {
  RoundedRows a;
  int64_t terms = 1;
  const std::byte* weights = nullptr;
  bool halves = false;  ///< Whether the scales and shifts are float16.
  bool shifted = false;
  Extent extent;  ///< Of the output.
  const float* bias = nullptr;
  Rows<float> out;
};

struct BlockKernel {
  /// Every block is a multiple of this long.
  static constexpr int64_t kLeastBlock = 16;

  int bits = 0;
  int group = 1;
  int columns = 1;     ///< In every panel.
  int middle = 0;      ///< What the middle code is stored as.
  int value_size = 1;  ///< Of a rounded input.
  /// Rounds one row of `values` into `to`, and leaves in it what the rounding lost.
  void (*round)(float* values, const RoundedRows& to) = nullptr;
  void (*multiply)(const BlockProduct&) = nullptr;
};

}  // namespace triga::cpu
