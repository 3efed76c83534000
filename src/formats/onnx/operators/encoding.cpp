#include "formats/onnx/operators/encoding.h"

#include <algorithm>
#include <cmath>

#include "ir/ops/conversion.h"
#include "ir/with_quantization.h"

namespace triga::onnx {
namespace {

/// Nothing if only arithmetic can apply `encoding` to integers of type `stored` in the shape of x.
std::optional<Quantization> QuantizationOf(const Encoding& encoding, Expr x, DType stored) {
  const Expr scale = encoding.scale;
  const Expr zero_point = encoding.zero_point;
  if (encoding.block != 0 || !scale.constant() || (zero_point && !zero_point.constant())) return std::nullopt;
  if (!IsInteger(stored) || (SizeOf(stored) > 2 && stored != DType::kInt32)) return std::nullopt;

  Quantization quantization{ToFloats(scale.tensor().view())};
  const std::vector<float>& scales = quantization.scales;
  const auto is_usable = [](float value) { return std::isnormal(value) && value > 0; };
  if (scales.empty() || !std::all_of(scales.begin(), scales.end(), is_usable)) return std::nullopt;
  const Ints zero_points = zero_point ? ToInts(zero_point.tensor().view()) : Ints{0};
  quantization.zero_points.assign(zero_points.begin(), zero_points.end());
  if (zero_points.size() == 1) quantization.zero_points.resize(scales.size(), quantization.zero_points[0]);
  if (quantization.zero_points.size() != scales.size()) return std::nullopt;
  if (quantization.per_axis()) {
    if (scale.rank() != 1 || x.length(encoding.axis) != std::ssize(scales)) return std::nullopt;
    quantization.axis = x.shape().Axis(encoding.axis);
  }
  return quantization;
}

/// A scale or zero point, shaped to broadcast over x.
Expr Spread(const Encoding& encoding, Expr parameter, Expr x) {
  if (encoding.block != 0) {
    return parameter.Gathered(encoding.axis, Iota(x.Length(encoding.axis)) / static_cast<double>(encoding.block));
  }
  if (parameter.shape().elements() == 1) return parameter.Reshaped({});
  return parameter.shape().rank() == 1 ? Along(parameter, encoding.axis, x) : parameter;
}

}  // namespace

Expr Encoding::Decode(Expr stored) const {
  if (!IsInteger(stored.dtype())) InvalidModel("it needs integers, but is given {}", stored.dtype());
  if (auto quantization = QuantizationOf(*this, stored, stored.dtype())) {
    return WithQuantization(stored, std::move(*quantization)).As(scale.dtype());
  }
  Expr steps = stored.As(DType::kFloat32);
  if (zero_point) steps = steps - Spread(*this, zero_point, stored).As(DType::kFloat32);
  return (steps * Spread(*this, scale, stored).As(DType::kFloat32)).As(scale.dtype());
}

Expr Encoding::Encode(Expr reals, const ElementType& type) const {
  if (!IsInteger(type.dtype)) Unsupported("it cannot quantize to {}", type.name);
  if (!IsFloat(reals.dtype())) reals = reals.As(DType::kFloat32);
  if (auto quantization = QuantizationOf(*this, reals, type.dtype); quantization && !type.widened()) {
    return Apply(Reinterpret{}, {ApplyQuantized(Quantize{}, {reals}, type.dtype, std::move(*quantization))});
  }
  const Expr quotient = reals.As(scale.dtype()) / Spread(*this, scale, reals);
  Expr steps = quotient.As(DType::kFloat32).Map(FunctionKind::kRound);
  if (zero_point) steps = steps + Spread(*this, zero_point, reals).As(DType::kFloat32);
  if (type.widened()) {
    const auto levels = static_cast<float>(1 << type.bits);
    const float lowest = type.dtype == DType::kInt8 ? -levels / 2 : 0;
    steps = steps.Map(Function::Clamp(lowest, lowest + levels - 1));
  }
  return steps.As(type.dtype);
}

}  // namespace triga::onnx
