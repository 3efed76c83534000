#include "ir/ops/resize.h"

#include <algorithm>

#include "ir/ops/cubic.h"
#include "ir/ops/rules.h"
#include "ir/ops/walk.h"

// Lengths and coordinates are worked out in float, as other engines do, so that a tie picks the same neighbour.
namespace triga {
namespace {

enum Input : uint8_t { kData, kSizes, kScales, kRegion };

struct ResizedAxis {
  int axis = 0;
  int64_t input = kUnknown;
  int64_t output = kUnknown;
  float scale = 1;
};

int64_t AxisCount(const Resize& op, const Shape& x) { return op.axes.empty() ? x.rank() : std::ssize(op.axes); }

int AxisAt(const Resize& op, const Shape& x, size_t index) {
  return op.axes.empty() ? static_cast<int>(index) : x.Axis(op.axes[index]);
}

/// The one scale that keeps the aspect ratio, or NaN if it is not known.
float CommonScale(const Resize& op, const Shape& x, const IndexList& sizes) {
  float scale = 0;
  for (int64_t index = 0; index < AxisCount(op, x); ++index) {
    const int64_t input = x[AxisAt(op, x, index)];
    if (input == kUnknown || !sizes.known(index)) return NAN;
    const float own = input == 0 ? 1 : static_cast<float>(sizes.Length(index)) / static_cast<float>(input);
    if (index == 0 || (op.aspect_ratio == AspectRatio::kNotLarger ? own < scale : own > scale)) scale = own;
  }
  return scale;
}

ResizedAxis Plan(const Resize& op, Operands in, const Shape& x, size_t index) {
  ResizedAxis plan{.axis = AxisAt(op, x, index)};
  plan.input = x[plan.axis];
  const auto input = static_cast<float>(plan.input);
  const IndexList sizes(in[kSizes], "the sizes");
  if (in[kScales]) {
    if (in[kScales].data == nullptr) return plan;
    plan.scale = in[kScales].as<float>()[index];
    if (!(plan.scale > 0) || std::isinf(plan.scale)) InvalidModel("the scale {} is not a positive number", plan.scale);
    if (plan.input != kUnknown) plan.output = plan.scale == 1 ? plan.input : CastValue<int64_t>(input * plan.scale);
  } else if (op.aspect_ratio == AspectRatio::kStretch) {
    plan.output = sizes.Length(index);
    plan.scale = static_cast<float>(plan.output) / input;
  } else {
    plan.scale = CommonScale(op, x, sizes);
    if (!std::isnan(plan.scale)) plan.output = CastValue<int64_t>(std::round(input * plan.scale));
  }
  if (plan.input == 0 && plan.output > 0) InvalidModel("axis {} of {} has nothing to resample", plan.axis, x);
  return plan;
}

/// The part of an axis that CropAndResize takes, as shares of its length.
struct Crop {
  float start = 0;
  float end = 1;
};

/// The place in the input that output `index` stands at.
float SourceOf(Coordinates coordinates, const ResizedAxis& plan, Crop crop, int64_t index) {
  const auto place = static_cast<float>(index);
  const auto input = static_cast<float>(plan.input);
  const auto output = static_cast<float>(plan.output);
  const float half_pixel = (place + 0.5f) / plan.scale - 0.5f;
  switch (coordinates) {
    case Coordinates::kHalfPixel:
      return half_pixel;
    case Coordinates::kHalfPixelSymmetric:
      return half_pixel + input / 2 * (1 - output / (plan.scale * input));
    case Coordinates::kPytorchHalfPixel:
      return plan.output > 1 ? half_pixel : 0;
    case Coordinates::kAlignCorners:
      return plan.output > 1 ? place * (input - 1) / (output - 1) : 0;
    case Coordinates::kAsymmetric:
      return place / plan.scale;
    case Coordinates::kTfHalfPixelForNearest:
      return (place + 0.5f) / plan.scale;
    case Coordinates::kCropAndResize:
      if (plan.output == 1) return (crop.start + crop.end) * (input - 1) / 2;
      return crop.start * (input - 1) + place * (crop.end - crop.start) * (input - 1) / (output - 1);
  }
  return half_pixel;
}

float Nearest(NearestRounding rounding, float place) {
  if (rounding == NearestRounding::kFloor) return std::floor(place);
  if (rounding == NearestRounding::kCeil) return std::ceil(place);
  return rounding == NearestRounding::kPreferCeil ? std::floor(place + 0.5f) : std::ceil(place - 0.5f);
}

/// The weight of an input that lies `distance` from the place sampled.
double FilterWeight(const Resize& op, double distance) {
  const double d = std::fabs(distance);
  return op.interpolation == Interpolation::kLinear ? std::max(0.0, 1 - d) : CubicWeight(d, op.cubic_a);
}

/// Sets the taps around `place`, with the filter's distances multiplied by `squeeze`.
void SetFilter(const Resize& op, int64_t input, float place, double squeeze, std::span<int64_t> indices,
               std::span<float> weights) {
  const int64_t first = static_cast<int64_t>(std::floor(place)) + 1 - std::ssize(indices) / 2;
  double total = 0;
  for (int64_t tap = 0; tap < std::ssize(indices); ++tap) {
    const int64_t index = first + tap;
    indices[tap] = std::clamp<int64_t>(index, 0, input - 1);
    const bool excluded = op.exclude_outside && indices[tap] != index;
    const double weight = excluded ? 0 : FilterWeight(op, (static_cast<double>(index) - place) * squeeze);
    weights[tap] = static_cast<float>(weight);
    total += weight;
  }
  if (total == 0) return;
  for (float& weight : weights) weight = static_cast<float>(weight / total);
}

Array Resample(const TensorView& x, int axis, const AxisSamples& samples, float fill) {
  Shape shape = x.shape;
  shape[axis] = std::ssize(samples.outside);
  Array result(DType::kFloat64, shape);
  const AroundAxis from(x.shape, axis);
  const AroundAxis to(shape, axis);
  for (int64_t outer = 0; outer < to.outer; ++outer) {
    for (int64_t index = 0; index < to.length; ++index) {
      double* sums = result.view().as<double>() + to.Offset(outer, index, 0);
      std::fill_n(sums, to.inner, samples.outside[index] ? fill : 0);
      if (samples.outside[index]) continue;
      for (int64_t tap = index * samples.taps; tap < (index + 1) * samples.taps; ++tap) {
        const double weight = samples.weights[tap];
        const double* values = x.as<double>() + from.Offset(outer, samples.indices[tap], 0);
        for (int64_t i = 0; weight != 0 && i < to.inner; ++i) sums[i] += weight * values[i];
      }
    }
  }
  return result;
}

}  // namespace

AxisSamples::AxisSamples(int64_t outputs, int64_t taps_each) : taps(taps_each) {
  if (outputs > kMostResizeSamples / taps) {
    Fail(ErrorCode::kLimit, "resizing an axis takes {} outputs of {} samples each, and the limit is {} in all", outputs,
         taps, kMostResizeSamples);
  }
  const auto count = static_cast<size_t>(outputs * taps);
  memory = std::make_shared<AlignedBytes>(count * (sizeof(int64_t) + sizeof(float)));
  indices = {reinterpret_cast<int64_t*>(memory->data()), count};
  weights = {reinterpret_cast<float*>(indices.data() + count), count};
}

bool AxisSamples::ChangeNothing(int64_t length) const {
  if (std::ssize(indices) != length * taps) return false;
  for (int64_t index = 0; index < std::ssize(indices); ++index) {
    if (weights[index] != 0 && indices[index] != index / taps) return false;
  }
  return true;
}

void Resize::Infer(Operands in, OutputTypes out) const {
  if (static_cast<bool>(in[kSizes]) == static_cast<bool>(in[kScales])) InvalidModel("it needs either sizes or scales");
  RequireIndices(in[kSizes], "the sizes");
  RequireType(in[kScales], DType::kFloat32, "the scales");
  RequireFloat(in[kRegion], "the region");
  const TensorView& target = in[kSizes] ? in[kSizes] : in[kScales];
  const int64_t given = ShapeOfRank(target, 1, "the sizes or scales")[0];
  const Shape x = in[kData].shape.ranked() || !axes.empty() ? in[kData].shape : UnknownShape(given);
  Shape shape = x;
  if (x.ranked()) {
    const int64_t count = AxisCount(*this, x);
    RequireShape(target, {count}, "the sizes or scales");
    if (coordinates == Coordinates::kCropAndResize) RequireShape(in[kRegion], {2 * count}, "the region");
    AxisSet seen;
    for (int64_t index = 0; index < count; ++index) {
      const ResizedAxis plan = Plan(*this, in, x, index);
      shape[seen.Insert(x, plan.axis)] = plan.output;
    }
  }
  SetOutput(out, 0, in[kData].dtype, shape);
}

AxisSamples Resize::Samples(Operands in, size_t index) const {
  const ResizedAxis plan = Plan(*this, in, in[kData].shape, index);
  if (plan.output == 0) return {0, 1};
  const bool crops = coordinates == Coordinates::kCropAndResize;
  Crop crop;
  if (crops && in[kRegion]) {
    crop = {LoadOne<float>(in[kRegion], index), LoadOne<float>(in[kRegion], AxisCount(*this, in[kData].shape) + index)};
  }
  const bool unchanged = plan.scale == 1 && plan.input == plan.output && crop.start == 0 && crop.end == 1;
  const bool filters = interpolation != Interpolation::kNearest && !unchanged;
  const double squeeze = antialias ? std::min(plan.scale, 1.0f) : 1;
  const int radius = interpolation == Interpolation::kCubic ? 2 : 1;
  const int64_t taps = filters ? 2 * static_cast<int64_t>(std::ceil(radius / squeeze)) : 1;
  AxisSamples samples(plan.output, taps);

  for (int64_t output = 0; output < plan.output; ++output) {
    float place = SourceOf(coordinates, plan, crop, output);
    samples.outside.push_back(crops && !(place >= 0 && place <= static_cast<float>(plan.input - 1)));
    if (samples.outside.back()) place = 0;
    if (filters) {
      SetFilter(*this, plan.input, place, squeeze, samples.indices.subspan(output * taps, taps),
                samples.weights.subspan(output * taps, taps));
    } else {
      const int64_t nearest = unchanged ? output : CastValue<int64_t>(Nearest(rounding, place));
      samples.indices[output] = std::clamp<int64_t>(nearest, 0, plan.input - 1);
      samples.weights[output] = 1;
    }
  }
  return samples;
}

void Resize::Evaluate(Operands in, Operands out) const {
  const Shape& x = in[kData].shape;
  Array values(DType::kFloat64, x);
  CastElements(in[kData], values.view());
  for (int64_t index = 0; index < AxisCount(*this, x); ++index) {
    values = Resample(values.view(), AxisAt(*this, x, index), Samples(in, index), fill);
  }
  if (!IsFloat(out[0].dtype)) {
    for (double& value : values.view().span<double>()) value = std::rint(value);
  }
  CastElements(values.view(), out[0]);
}

}  // namespace triga
