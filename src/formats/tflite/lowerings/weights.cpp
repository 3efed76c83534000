#include "formats/tflite/lowerings/weights.h"

#include <algorithm>
#include <cfloat>

#include "formats/tflite/sources.h"
#include "ir/ops/movement.h"
#include "ir/with_quantization.h"

namespace triga::tflite {
namespace {

Blob PermutedData(const Tensor& source, const Ints& permutation, const Shape& shape) {
  Ints long_axes = permutation;
  std::erase_if(long_axes, [&](int64_t axis) { return source.shape[axis] == 1; });
  if (std::is_sorted(long_axes.begin(), long_axes.end())) return source.data;
  return Blob::Lazy(source.data.size(), [=] {
    Array result(source.dtype, shape);
    Transpose{permutation}.Evaluate(std::vector{source.view()}, std::vector{result.view()});
    source.data.Evict();
    return Blob(std::move(result).Release());
  });
}

}  // namespace

Expr Weights(const Call& call, size_t input, Expr x) {
  const Expr weights = call[input];
  Tensor tensor = weights.tensor();
  if (!IsFloat(x.dtype()) || tensor.dtype != DType::kUint8 || !tensor.quantization || !tensor.constant())
    return weights;
  // Early converters declared hybrid weights unsigned, and stored them signed.
  Quantization symmetric = *tensor.quantization;
  symmetric.zero_points.assign(symmetric.scales.size(), 0);
  tensor.dtype = DType::kInt8;
  tensor.quantization = std::make_shared<Quantization>(std::move(symmetric));
  return AddConstant(call.builder(), std::move(tensor));
}

Expr Permuted(Expr weights, const Ints& permutation) {
  if (weights.rank() != std::ssize(permutation)) {
    InvalidModel("its weights {} should have {} axes", weights.shape(), permutation.size());
  }
  if (!weights.constant()) return weights.Transposed(permutation);
  const Tensor& source = weights.tensor();
  Tensor result = source;
  for (int axis = 0; axis < source.shape.rank(); ++axis) {
    result.shape[axis] = source.shape[permutation[axis]];
    if (source.quantization && source.quantization->per_axis() && source.quantization->axis == permutation[axis]) {
      result.quantization = std::make_shared<Quantization>(
          Quantization{source.quantization->scales, source.quantization->zero_points, axis});
    }
  }
  result.data = PermutedData(source, permutation, result.shape);
  return AddConstant(weights.builder(), std::move(result));
}

Expr Bias(const Call& call, size_t input, Expr x, Expr weights) {
  const Expr bias = call.Optional(input);
  if (!bias || bias.shape().elements() == 0) return {};
  const auto of_x = x.tensor().quantization;
  const auto of_weights = weights.tensor().quantization;
  if (!IsInteger(bias.dtype()) || !of_x || !of_weights) return bias;
  Quantization product{.scales = of_weights->scales, .zero_points = std::vector<int32_t>(of_weights->scales.size())};
  for (float& scale : product.scales) scale = std::max(scale * of_x->scales[0], FLT_MIN);
  if (product.per_axis() && bias.shape() != Shape{std::ssize(product.scales)}) {
    InvalidModel("its bias {} does not fit weights of {} channels", bias.shape(), product.scales.size());
  }
  if (bias.dtype() != DType::kInt64) return WithQuantization(bias, product);
  const TensorId scales = call.builder().Constant(Array::Of({std::ssize(product.scales)}, product.scales));
  return bias.As(DType::kFloat32) * Expr(call.builder(), scales);
}

Expr DeclaredReals(const Call& call, size_t input) {
  const auto wide = call.scope().Declared(call.TensorOf(input)).wide_quantization;
  return RealValues(wide ? WithQuantization(call[input], *wide) : Weights(call, input, call[0]));
}

}  // namespace triga::tflite
