#include "drivers/cpu/encoding.h"

#include <algorithm>

namespace triga::cpu {

bool HasEncoding(const Tensor& tensor) {
  return IsFloat32(tensor) || (tensor.quantization && !tensor.quantization->per_axis() && SizeOf(tensor.dtype) <= 2);
}

Encoding EncodingOf(const Tensor& tensor) {
  if (!tensor.quantization) return {tensor.dtype};
  return {tensor.dtype, tensor.quantization->scales[0], tensor.quantization->zero_points[0]};
}

Bounds BoundsOf(const Function& activation, const Encoding& out) {
  Bounds bounds;
  if (activation.kind == FunctionKind::kClamp) bounds = {activation.alpha / out.scale, activation.beta / out.scale};
  if (!IsByteType(out.dtype)) return bounds;
  const auto least = static_cast<float>((out.dtype == DType::kInt8 ? -128 : 0) - out.zero_point);
  return {std::clamp(bounds.low, least, least + 255), std::clamp(bounds.high, least, least + 255)};
}

void ApplyFunction(const Kernels& kernels, const Function& function, Rows<const float> in, Rows<float> out,
                   Extent extent) {
  if (UnaryKernel* kernel = kernels.unary(function.kind)) return kernel(function, in, out, extent);
  for (int64_t row = 0; row < extent.rows; ++row) {
    const float* from = in.data + row * in.step;
    std::transform(from, from + extent.columns, out.data + row * out.step,
                   [&](float x) { return static_cast<float>(function(x)); });
  }
}

}  // namespace triga::cpu
