#pragma once

#include "drivers/opencl/kernels/arguments.h"
#include "drivers/opencl/lowering/planner.h"
#include "ir/ops/elementwise.h"

// What convolution, matrix products and attention share: the kernels `pack` and `product`.
namespace triga::opencl {

/// The right-hand side of a product, before packing.
struct Factor {
  Value matrices;  ///< [batch..., depth, columns]. Each element is followed by those of the other taps.
  Value bias;      ///< Dense [batch..., columns] or [columns], or no value.
  int64_t taps = 1;
  float scale = 1;
};

/// Packs in every run. The result is [batch..., 1, the elements of one packed matrix].
Value Pack(Planner& planner, const Factor& factor);

/// Packs the weights and bias of `node`, its inputs 1 and 2: now and only once, if they are constants.
/// `arrange` views the weights as Factor::matrices. They are dense if there are several `taps`.
Value PackWeights(Planner& planner, const Node& node, int64_t taps, FunctionRef<Value(const Value&)> arrange);

/// Which kind of window a product reads its rows through.
struct Reading {
  Sliding window{.taps = 1};
  int axes = 0;         ///< 0 if row i of the result reads row i of x.
  bool spaced = false;  ///< Whether any axis has a spacing.
  bool depthwise = false;
};

/// y = clamp(activation(x weights + bias) + addend). The batch axes of the others broadcast to those of y.
struct Product {
  Value x;        ///< [batch..., pixels, depth]
  Value weights;  ///< From Pack or PackWeights.
  Value y;        ///< [batch..., rows, columns], in the style's storage, with adjacent columns.
  Value addend;   ///< Broadcasts to y; or no value.
  Reading reading;
  Function activation;  ///< One that a Gate can express.
  Function clamp;       ///< A Clamp, or the identity.
  std::string label;
};

void AddProduct(Planner& planner, const Product& product);

/// Adds the product that computes the output of `node`, with any activation and, where it can, the addition after it.
/// `as_matrices` views a tensor of the output's shape as Product::y, and must not copy a dense one.
void AddProductOfNode(Planner& planner, const Node& node, Product product,
                      FunctionRef<Value(const Value&)> as_matrices);

}  // namespace triga::opencl
