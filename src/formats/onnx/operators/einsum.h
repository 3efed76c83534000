#pragma once

#include "formats/onnx/body.h"

namespace triga::onnx {

/// NumPy's einsum, as one MatMul for each operand after the first. Their ranks must be known.
Expr Einsum(std::string_view equation, const Exprs& operands);

}  // namespace triga::onnx
