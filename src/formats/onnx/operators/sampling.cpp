#include "formats/onnx/operators.h"
#include "ir/ops/resize.h"

namespace triga::onnx {
namespace {

Interpolation InterpolationOf(const Call& call) {
  return call.Choice<Interpolation>("mode", {{"nearest", Interpolation::kNearest},
                                             {"linear", Interpolation::kLinear},
                                             {"bilinear", Interpolation::kLinear},
                                             {"cubic", Interpolation::kCubic}});
}

/// Upsample, and Resize before opset 11.
Expr Upsample(const Call& call) {
  Expr scales = call.Optional(1);
  if (call.Has("scales")) scales = call.FloatVector(call.FloatsOf("scales"));
  if (call.Has("height_scale")) {
    scales = call.FloatVector({1, 1, call.Float("height_scale", 1), call.Float("width_scale", 1)});
  }
  const Resize op{.interpolation = InterpolationOf(call),
                  .coordinates = Coordinates::kAsymmetric,
                  .rounding = NearestRounding::kFloor};
  return Apply(op, {call[0], {}, scales});
}

Expr ImportResize(const Call& call) {
  if (call.opset() < 11) return Upsample(call);
  const Resize op{
      .axes = call.IntsOf("axes"),
      .interpolation = InterpolationOf(call),
      .coordinates = call.Choice<Coordinates>("coordinate_transformation_mode",
                                              {{"half_pixel", Coordinates::kHalfPixel},
                                               {"half_pixel_symmetric", Coordinates::kHalfPixelSymmetric},
                                               {"pytorch_half_pixel", Coordinates::kPytorchHalfPixel},
                                               {"align_corners", Coordinates::kAlignCorners},
                                               {"asymmetric", Coordinates::kAsymmetric},
                                               {"tf_half_pixel_for_nn", Coordinates::kTfHalfPixelForNearest},
                                               {"tf_crop_and_resize", Coordinates::kCropAndResize}}),
      .rounding = call.Choice<NearestRounding>("nearest_mode", {{"round_prefer_floor", NearestRounding::kPreferFloor},
                                                                {"round_prefer_ceil", NearestRounding::kPreferCeil},
                                                                {"floor", NearestRounding::kFloor},
                                                                {"ceil", NearestRounding::kCeil}}),
      .aspect_ratio = call.Choice<AspectRatio>("keep_aspect_ratio_policy", {{"stretch", AspectRatio::kStretch},
                                                                            {"not_larger", AspectRatio::kNotLarger},
                                                                            {"not_smaller", AspectRatio::kNotSmaller}}),
      .cubic_a = call.Float("cubic_coeff_a", -0.75f),
      .exclude_outside = call.Flag("exclude_outside"),
      .antialias = call.Flag("antialias"),
      .fill = call.Float("extrapolation_value", 0)};
  // Opset 11 cannot omit an input, so exporters give an empty one.
  const auto given = [&](size_t index) {
    const Expr input = call.Optional(index);
    return input && input.shape().elements() != 0 ? input : Expr();
  };
  const Expr region = op.coordinates == Coordinates::kCropAndResize && given(1) ? call[1].As(DType::kFloat32) : Expr();
  return Apply(op, {call[0], given(3), given(3) ? Expr() : given(2), region});
}

constexpr Operator kOperators[] = {
    {"Resize", ImportResize},
    {"Upsample", Upsample},
};

}  // namespace

Family SamplingOperators() { return {"Resampling", kOperators}; }

}  // namespace triga::onnx
