#pragma once

#include "formats/onnx/call.h"

namespace triga::onnx {

/// How ONNX says what plain integers stand for: real = scale * (stored - zero_point).
///
/// Constant parameters become the Quantization of a tensor, which lets the passes move whole operators onto integers.
/// Any others are applied by arithmetic.
struct Encoding {
  /// The reals that `stored` stands for, in the type of the scale.
  Expr Decode(Expr stored) const;

  /// The nearest integers of `type` to `reals`.
  Expr Encode(Expr reals, const ElementType& type) const;

  Expr scale;
  Expr zero_point;    ///< Zero if omitted.
  int64_t axis = 1;   ///< What parameters that are vectors run along.
  int64_t block = 0;  ///< If not 0, the parameters have the tensor's rank, and each serves so many cells of `axis`.
};

}  // namespace triga::onnx
