#pragma once

#include "ir/expression.h"
#include "ir/ops/block_matmul.h"

namespace triga {

/// The constant operands of a BlockMatMul that has no zero points.
struct BlockWeights {
  Array codes;   ///< uint8 [N, blocks, bytes]
  Array scales;  ///< [N, blocks]: float16, unless that cannot hold them.
};

struct BlockFormat {
  int64_t bits = 4;    ///< 4 or 8.
  int64_t block = 32;  ///< Even.
};

/// Quantizes a matrix of floats, which is [K, N] or, if `transposed`, [N, K]. Each block gets the best of a few scales,
/// by squared error. Throws kInvalidArgument if a weight is not finite.
BlockWeights QuantizeBlocks(const TensorView& matrix, bool transposed, BlockFormat format = {});

/// The codes of `bits` bits in each byte, lowest first, along a further axis.
Expr UnpackCodes(Expr bytes, int64_t bits);

/// The float32 weights [..., blocks * block] that codes [..., blocks, bytes] stand for, as BlockMatMul reads them.
/// `zero_points` may be omitted.
Expr DecodeBlocks(Expr codes, Expr scales, Expr zero_points, int64_t bits);

}  // namespace triga
