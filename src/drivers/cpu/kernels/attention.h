#pragma once

#include "drivers/cpu/kernels/kernels.h"

// The steps of attention over one tile of keys.
namespace triga::cpu {

/// Takes each row's softmax one tile further: scores = exp(scores * scale + mask - largest), where `largest` and
/// `totals` are the maximum and the sum so far. What earlier tiles gave must then be multiplied by `factors`.
struct SoftmaxTile {
  Rows<float> scores;      ///< With room for whole vectors.
  Rows<const float> mask;  ///< May have no data.
  Extent extent;
  float scale = 1;
  float* largest = nullptr;  ///< Begins as the lowest finite float.
  float* totals = nullptr;   ///< Begins as 0.
  float* factors = nullptr;
};

/// A product of a few rows with keys or values that are read where they lie, once for all the rows.
struct UnpackedProduct {
  Rows<const float> a;
  int64_t rows = 0;
  Rows<const float> matrix;
  Extent extent;  ///< Of the matrix.
  Rows<float> out;
};

struct AttentionKernels {
  void (*softmax)(const SoftmaxTile&) = nullptr;
  void (*score)(const UnpackedProduct&) = nullptr;  ///< out = a matrix'
  void (*weigh)(const UnpackedProduct&) = nullptr;  ///< out += a matrix
};

}  // namespace triga::cpu
