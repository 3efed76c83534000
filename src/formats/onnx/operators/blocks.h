#pragma once

#include "formats/onnx/operators/encoding.h"
#include "ir/ops/matmul.h"

namespace triga::onnx {

/// A constant matrix that a DequantizeLinear decodes by blocks, as the operands of a BlockMatMul that sums along them.
struct BlockedMatrix {
  Tensor codes;
  Tensor scales;
  Tensor zero_points;  ///< Has no data if each is the middle code.
  int64_t bits = 4;
  int64_t depth = 0;
  bool transposed = false;  ///< Whether the blocks run along its last axis.
};

/// Null unless `stored` is such a matrix. Reads none of its data yet.
std::shared_ptr<const BlockedMatrix> FindBlockedMatrix(const Value& stored, const Encoding& encoding);

/// MatMul(a, b, bias), which leaves `b` in its blocks if it has any along the axis that is summed over.
Expr MultiplyBy(const MatMul& op, Expr a, const Value& b, Expr bias = {});

Expr MatMulNBits(const Call& call);
Expr GatherBlockQuantized(const Call& call);

}  // namespace triga::onnx
