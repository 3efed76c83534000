#pragma once

#include "formats/tflite/lowering.h"

namespace triga::tflite {

/// An input that holds weights for `x`. With a float `x` they may be quantized, which TFLite calls hybrid.
Expr Weights(const Call& call, size_t input, Expr x);

/// `weights` with their axes permuted. A constant stays one, and is rearranged only when read.
Expr Permuted(Expr weights, const Ints& permutation);

/// The optional bias of a product of `x` and `weights`. An integer one has the scale of that product.
Expr Bias(const Call& call, size_t input, Expr x, Expr weights);

/// The real values of an input, under the scale that the file declares, however wide its integers are.
Expr DeclaredReals(const Call& call, size_t input);

}  // namespace triga::tflite
