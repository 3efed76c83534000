#pragma once

#include "ir/expression.h"

// Adds the tensors that no node gives.
namespace triga::tflite {

/// A new input with the name, type, shape and quantization of `like`.
Expr AddInput(Builder& builder, const Tensor& like);

/// A copy of `constant`, which may belong to another graph.
Expr AddConstant(Builder& builder, Tensor constant);

}  // namespace triga::tflite
