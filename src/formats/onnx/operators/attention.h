#pragma once

#include "formats/onnx/call.h"

// What ONNX's own attention operators share with ONNX Runtime's.
namespace triga::onnx {

/// [B, S, heads * D] as [B, S, heads, D].
Expr SplitHeads(Expr x, int64_t heads);
Expr MergeHeads(Expr x);

/// Swaps [B, S, heads, D] and [B, heads, S, D].
inline Expr SwapHeadsAndSequence(Expr x) { return x.Transposed({0, 2, 1, 3}); }

/// Attention over operands of [B, heads, S, D], with the call's "softcap". `bias` may be omitted.
Expr Attend(const Call& call, const Exprs& queries_keys_values, Expr bias, Expr scale);

/// 1 / sqrt(length), as float32.
inline Expr InverseRoot(Expr length) { return length.As(DType::kFloat32).Map(FunctionKind::kRsqrt); }

/// A rotary embedding of the last of four axes.
struct Rotation {
  Expr operator()(Expr x) const;

  Expr cos;  ///< Like `sin`, it broadcasts to one element for each pair.
  Expr sin;
  Expr width;  ///< How many elements turn. All of them if omitted.
  bool interleaved = false;
};

// In decoders.cpp.
Values GroupQueryAttention(const Call& call);
Expr RotaryEmbeddingByPositions(const Call& call);

}  // namespace triga::onnx
