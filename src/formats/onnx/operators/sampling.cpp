#include "ir/ops/sampling.h"

#include <cmath>

#include "formats/onnx/attribute_names.h"
#include "formats/onnx/operators.h"
#include "ir/ops/matmul.h"

namespace triga::onnx {
namespace {

/// Upsample, and Resize before opset 11.
Expr Upsample(const Call& call) {
  Expr scales = call.Optional(1);
  if (call.Has("scales")) scales = call.FloatVector(call.FloatsOf("scales"));
  if (call.Has("height_scale")) {
    scales = call.FloatVector({1, 1, call.Float("height_scale", 1), call.Float("width_scale", 1)});
  }
  Resize op{.interpolation = call.Choice("mode", kInterpolations),
            .coordinates = Coordinates::kAsymmetric,
            .rounding = NearestRounding::kFloor};
  const bool enlarges = KnownNumber(scales.Reduced(ReduceKind::kMin, 0)) >= 1 || call.node().type == "Upsample";
  if (enlarges || op.interpolation != Interpolation::kNearest) return Apply(op, {call[0], {}, scales});
  // The nearest cell is rounded down along an axis that grows, and up along one that shrinks.
  const Expr enlarged = Apply(op, {call[0], {}, Max(scales, 1)});
  op.rounding = NearestRounding::kCeil;
  return Apply(op, {enlarged, {}, Min(scales, 1)});
}

Expr ImportResize(const Call& call) {
  if (call.opset() < 11) return Upsample(call);
  const Resize op{.axes = call.IntsOf("axes"),
                  .interpolation = call.Choice("mode", kInterpolations),
                  .coordinates = call.Choice("coordinate_transformation_mode", kCoordinates),
                  .rounding = call.Choice("nearest_mode", kNearestRoundings),
                  .aspect_ratio = call.Choice("keep_aspect_ratio_policy", kAspectRatios),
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

Expr ImportGridSample(const Call& call) {
  const GridSample op{call.Has("mode") ? call.Choice("mode", kInterpolations) : Interpolation::kLinear,
                      call.Choice("padding_mode", kOutsides), call.Flag("align_corners")};
  return Apply(op, {call[0], call[1]});
}

/// The coordinates, as GridSample takes them, of `cells` along an axis of that length.
Expr GridCoordinates(Expr cells, Expr length, bool align_corners = false) {
  const Expr count = length.As(cells.dtype());
  return align_corners ? cells * 2 / Max(count - 1, 1) - 1 : (cells * 2 + 1) / count - 1;
}

Expr AffineGrid(const Call& call) {
  const Expr theta = call[0];
  const Expr size = call[1].Sliced(0, 2, kToEnd);
  const int64_t axes = theta.length(1) != kUnknown ? theta.length(1) : size.length(0);
  if (axes != 2 && axes != 3) Unsupported("it must be known to have two or three spatial axes");
  // Each place as (x, y, [z], 1).
  Exprs place = {theta.Filled({size, 1}, 1)};
  for (int64_t axis = 0; axis < axes; ++axis) {
    const Expr length = size.At(0, axis);
    const Expr along = GridCoordinates(Iota(length).As(theta.dtype()), length, call.Flag("align_corners"));
    place.insert(place.begin(), Along(along, axis, place.back()).Expanded({size, 1}));
  }
  const Expr places = Concatenate(place, -1).Reshaped({Product(size), axes + 1});
  return Apply(MatMul{.transpose_b = true}, {places, theta}).Reshaped({theta.Length(0), size, axes});
}

/// Where each cell of the kernel reads for each output, as [N * offset groups, kernel cells, outputs, axes].
Expr DeformedGrid(const Call& call, Expr images) {
  const Expr offsets = call[2];
  const int axes = call[1].rank() - 2;
  const Expr kernel = call[1].Lengths(2, kToEnd);
  const Expr size = offsets.Lengths(2, kToEnd);
  const Expr strides = call.Vector(call.IntsOf("strides", Ints(axes, 1)));
  const Expr dilations = call.Vector(call.IntsOf("dilations", Ints(axes, 1)));
  const Expr pads = call.Vector(call.IntsOf("pads", Ints(axes)));
  const Expr shifts = offsets.Reshaped({images.Length(0), Product(kernel), axes, Product(size)});
  // The index along `axis` of each cell of a block of those lengths.
  const auto index = [](Expr lengths, int64_t axis) {
    return Iota(Product(lengths)) / Product(lengths.Sliced(0, axis + 1, kToEnd)) % lengths.At(0, axis);
  };
  Exprs coordinates;
  for (int axis = axes - 1; axis >= 0; --axis) {
    const Expr regular = (index(kernel, axis) * dilations.At(0, axis)).Unsqueezed(1) +
                         (index(size, axis) * strides.At(0, axis) - pads.At(0, axis));
    // In float64, so that scaling to GridSample's coordinates and back loses nothing.
    const Expr cells = regular.As(DType::kFloat64) + shifts.At(2, axis).As(DType::kFloat64);
    coordinates.push_back(GridCoordinates(cells, images.Length(axis + 2)).Unsqueezed(3));
  }
  return Concatenate(coordinates, 3);
}

Expr DeformConv(const Call& call) {
  const Expr x = call[0];
  const Expr weights = call[1];
  const int axes = weights.rank() - 2;
  if (axes < 1) InvalidModel("its weights have the shape {}, but need at least 3 axes", weights.shape());
  const Expr offset_groups = call.Vector(call.Count("offset_group", 1));
  const Expr images = x.Reshaped({x.Length(0) * offset_groups, x.Length(1) / offset_groups, x.Lengths(2, kToEnd)});
  const Expr grid = DeformedGrid(call, images);
  const IntList places = {Product(grid.Lengths(1, 3)), Ints(axes - 1, 1)};
  Expr samples = Apply(GridSample{}, {images, grid.Reshaped({images.Length(0), places, axes})});
  if (call.Optional(4)) samples = samples * call[4].Reshaped({images.Length(0), 1, places});

  const Expr groups = call.Vector(call.Count("group", 1));
  const Expr depth = Product(weights.Lengths(1, kToEnd));
  const Expr product = Apply(MatMul{}, {weights.Reshaped({groups, weights.Length(0) / groups, depth}),
                                        samples.Reshaped({x.Length(0), groups, depth, grid.Length(2)})});
  const Expr y = product.Reshaped({x.Length(0), weights.Length(0), call[2].Lengths(2, kToEnd)});
  return call.Optional(3) ? y + Along(call[3], 1, y) : y;
}

Expr ImportRoiAlign(const Call& call) {
  const RoiAlign op{call.Count("output_height", 1), call.Count("output_width", 1), call.Int("sampling_ratio", 0),
                    call.Choice<bool>("mode", {{"avg", false}, {"max", true}})};
  const Expr boxes = call[1] * call.Float("spatial_scale", 1);
  const bool centered =
      call.Choice<bool>("coordinate_transformation_mode", {{"half_pixel", true}, {"output_half_pixel", false}});
  if (centered && call.opset() >= 16) return Apply(op, {call[0], boxes - 0.5, call[2]});
  const Expr corner = boxes.Sliced(1, 0, 2);
  return Apply(op, {call[0], Concatenate({corner, Max(boxes.Sliced(1, 2, 4), corner + 1)}, 1), call[2]});
}

/// The largest cell of each bin, found along one axis and then the other.
Expr MaxRoiPool(const Call& call) {
  const Ints bins = call.IntsOf("pooled_shape");
  if (bins.size() != 2) InvalidModel("pooled_shape must have two values");
  const Expr scaled = call[1].Sliced(1, 1, 5) * call.Float("spatial_scale", 1);
  const Expr boxes = (scaled.Map(FunctionKind::kAbs) + 0.5).Map(FunctionKind::kFloor) * scaled.Map(FunctionKind::kSign);
  const Expr images = call[1].At(1, 0).As(DType::kInt64);
  const Exprs pooled = BuildScan({}, {images, boxes}, [&](Body& body, const Exprs& box) {
    Expr x = body.Capture(call[0]).Gathered(0, box[0]);
    for (const int axis : {0, 1}) {
      const Expr start = box[1].At(0, 1 - axis);
      const Expr count = start.Scalar(static_cast<double>(bins[axis]));
      const Expr bin = Max(box[1].At(0, 3 - axis) - start + 1, 1) / count;
      const Expr edges = (Iota(count + 1) * bin).Unsqueezed(1);
      const Expr cell = Iota(x.Length(1)).As(start.dtype()) - start;
      const Expr inside = (cell >= edges.Sliced(0, 0, -1).Map(FunctionKind::kFloor)) &
                          (cell < edges.Sliced(0, 1, kToEnd).Map(FunctionKind::kCeil));
      x = Where(inside, x.Moved(1, 2).Unsqueezed(2), -INFINITY).Reduced(ReduceKind::kMax, 3, false);
    }
    return Exprs{Where(Equal(x, -INFINITY), 0, x)};
  });
  return pooled[0].Reshaped({images.Lengths(), call[0].Length(1), bins});
}

constexpr Operator kSamplingOperators[] = {
    {"AffineGrid", AffineGrid, Precision::kFloat32},
    {"DeformConv", DeformConv, Precision::kFloat32},
    {"GridSample", ImportGridSample},
    {"MaxRoiPool", MaxRoiPool, Precision::kFloat32},
    {"Resize", ImportResize},
    {"RoiAlign", ImportRoiAlign, Precision::kFloat32},
    {"Upsample", Upsample},
    {"com.microsoft::GridSample", ImportGridSample},
};

}  // namespace

Family SamplingOperators() { return {"Resampling", kSamplingOperators}; }

}  // namespace triga::onnx
