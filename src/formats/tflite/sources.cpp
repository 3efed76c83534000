#include "formats/tflite/sources.h"

namespace triga::tflite {

Expr AddInput(Builder& builder, const Tensor& like) {
  const auto quantization = like.quantization;
  const TensorId id = builder.Input(like.name, like.dtype, Shape(like.shape));
  builder.graph()[id].quantization = quantization;
  return {builder, id};
}

Expr AddConstant(Builder& builder, Tensor constant) {
  return {builder, builder.graph().AddTensor(std::move(constant))};
}

}  // namespace triga::tflite
