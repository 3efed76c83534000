#include "base/checked.h"
#include "formats/tflite/lowerings/weights.h"
#include "ir/ops/convolution.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"
#include "ir/ops/resize.h"

// Convolutions, pooling and resizing.
namespace triga::tflite {
namespace {

Ints KernelOf(Expr weights) {
  const Shape shape = weights.shape();
  if (!shape.known()) Unsupported("the shape of its weights must be known before the model runs");
  return {shape.begin() + 2, shape.end()};
}

Window ReadWindow(const Call& call, const WindowOptions& options, Ints kernel = {}) {
  for (const int slot : options.kernel) kernel.push_back(call.Get(Number{options.table, slot}));
  Window window = Window::Of(kernel);
  for (size_t axis = 0; axis < kernel.size(); ++axis) {
    window.strides[axis] = call.Get(Number{options.table, options.strides[axis]});
    if (!options.dilations.empty())
      window.dilations[axis] = call.Get(Number{options.table, options.dilations[axis], 1});
  }
  if (call.Get(Choice{options.table, 0}) == 0) window.padding = Padding::kSameUpper;
  window.Validate();
  return window;
}

Function ActivationOf(const Call& call, const WindowOptions& options) {
  return call.Activation({options.table, options.activation});
}

/// `permutation` turns the file's weights into [O, C / groups, kernel...].
Expr Convolve(const Call& call, const WindowOptions& options, const Ints& permutation, int64_t usual_channels = 0) {
  const Expr x = call[0];
  const Expr weights = Permuted(Weights(call, 1, x), permutation);
  const Window window = ReadWindow(call, options, KernelOf(weights));
  const int64_t channels = x.length(-1) == kUnknown ? usual_channels : x.length(-1);
  const int64_t groups = std::max<int64_t>(1, channels / std::max<int64_t>(1, weights.length(1)));
  return Apply(Conv{window, groups, ActivationOf(call, options)}, {x, weights, Bias(call, 2, x, weights)});
}

Expr Depthwise(const Call& call) {
  const int64_t channels = call[1].length(-1) / std::max(1, call.Get(option::kDepthMultiplier));
  return Convolve(call, option::Depthwise(), {3, 0, 1, 2}, channels);
}

/// A transposed convolution whose result has the spatial lengths `sizes`. Its padding is that of the convolution which
/// it undoes.
Expr Spread(ConvTranspose conv, const std::vector<Expr>& operands, Expr sizes) {
  Builder& builder = sizes.builder();
  Window& window = conv.window;
  Ints extents;
  for (int axis = 0; axis < window.rank(); ++axis) {
    extents.push_back(CheckedMultiply(window.kernel[axis] - 1, window.dilations[axis]) + 1);
  }
  const Expr extent = IntList(extents).In(builder);
  const Expr stride = IntList(window.strides).In(builder);
  const Expr last_start = (window.padding == Padding::kExplicit ? sizes - extent : sizes - 1) / stride * stride;
  const Expr before = Max(last_start + extent - sizes, 0) / 2;
  const Expr after = (operands[0].Lengths(1, -1) - 1) * stride + extent - before - sizes;
  window.padding = Padding::kExplicit;
  if (after.constant() && after.shape() == extent.shape()) {
    window.pads_before = ToInts(before.tensor().view());
    window.pads_after = ToInts(after.tensor().view());
    return Apply(conv, operands);
  }
  const Expr whole = Apply(ConvTranspose{window}, {operands[0], operands[1]});
  const Expr cropped = Apply(Pad{}, {whole, IntList{0, -before, 0, 0, -after, 0}.In(builder)});
  return Activated(operands[2] ? cropped + operands[2] : cropped, conv.activation);
}

/// The inputs are the output's shape, the weights, x and the bias.
Expr TransposeConvolve(const Call& call, const WindowOptions& options, const Ints& permutation) {
  const Expr x = call[2];
  const Expr weights = Permuted(Weights(call, 1, x), permutation);
  const ConvTranspose conv{ReadWindow(call, options, KernelOf(weights)), 1, ActivationOf(call, options)};
  return Spread(conv, {x, weights, Bias(call, 3, x, weights)}, call.Vector(0).Sliced(0, 1, -1));
}

Expr MediaPipeTransposeConvolve(const Call& call) {
  struct {
    int32_t padding;  ///< 1 for Same.
    int32_t stride_across;
    int32_t stride_down;
  } options{};
  const Bytes bytes = call.op().custom_options;
  if (bytes.size() < sizeof(options)) InvalidModel("its options have only {} bytes", bytes.size());
  std::memcpy(&options, bytes.data(), sizeof(options));

  const Expr weights = Permuted(call[1], {3, 0, 1, 2});
  ConvTranspose conv{Window::Of(KernelOf(weights))};
  conv.window.strides = {options.stride_down, options.stride_across};
  if (options.padding != 1) return Apply(conv, {call[0], weights, call[2]});
  conv.window.padding = Padding::kSameUpper;
  conv.window.Validate();
  const Expr sizes = call[0].Lengths(1, 3) * IntList(conv.window.strides).In(call.builder());
  return Spread(conv, {call[0], weights, call[2]}, sizes);
}

Expr Pooled(const Call& call, PoolKind kind, Expr x) {
  return Apply(Pool{kind, ReadWindow(call, option::Pool())}, {x});
}

Expr FinishPooling(const Call& call, Expr pooled) {
  return Activated(call.Stored(pooled), ActivationOf(call, option::Pool()));
}

Expr L2Pool(const Call& call) {
  return FinishPooling(call, Pooled(call, PoolKind::kAverage, call[0] * call[0]).Map(FunctionKind::kSqrt));
}

Expr ResizeBilinear(const Call& call) {
  Resize resize{.axes = {1, 2}, .interpolation = Interpolation::kLinear, .coordinates = Coordinates::kAsymmetric};
  if (call.Get(option::kBilinearAlignsCorners)) resize.coordinates = Coordinates::kAlignCorners;
  if (call.Get(option::kBilinearHalfPixel)) resize.coordinates = Coordinates::kHalfPixel;
  return Apply(resize, {call[0], call.Vector(1)});
}

Expr ResizeNearest(const Call& call) {
  Resize resize{.axes = {1, 2}, .coordinates = Coordinates::kAsymmetric, .rounding = NearestRounding::kFloor};
  if (call.Get(option::kNearestHalfPixel)) resize.coordinates = Coordinates::kTfHalfPixelForNearest;
  if (call.Get(option::kNearestAlignsCorners)) {
    if (call.Get(option::kNearestHalfPixel)) Unsupported("align_corners and half_pixel_centers are both set");
    resize.coordinates = Coordinates::kAlignCorners;
    resize.rounding = NearestRounding::kPreferCeil;
  }
  return Apply(resize, {call[0], call.Vector(1)});
}

constexpr Lowering kWindowLowerings[] = {
    {"CONV_2D", [](const Call& call) { return Convolve(call, option::Conv(), {0, 3, 1, 2}); }},
    {"CONV_3D", [](const Call& call) { return Convolve(call, option::Conv3D(), {4, 3, 0, 1, 2}); }},
    {"DEPTHWISE_CONV_2D", Depthwise},
    {"TRANSPOSE_CONV", [](const Call& call) { return TransposeConvolve(call, option::TransposeConv(), {3, 0, 1, 2}); }},
    {"CONV_3D_TRANSPOSE", [](const Call& call) { return TransposeConvolve(call, option::Conv3D(), {4, 3, 0, 1, 2}); }},
    {"Convolution2DTransposeBias", MediaPipeTransposeConvolve},
    {"AVERAGE_POOL_2D",
     [](const Call& call) { return FinishPooling(call, Pooled(call, PoolKind::kAverage, call[0])); }},
    {"MAX_POOL_2D", [](const Call& call) { return FinishPooling(call, Pooled(call, PoolKind::kMax, call[0])); }},
    {"L2_POOL_2D", L2Pool},
    {"RESIZE_BILINEAR", ResizeBilinear},
    {"RESIZE_NEAREST_NEIGHBOR", ResizeNearest},
};

}  // namespace

std::span<const Lowering> WindowLowerings() { return kWindowLowerings; }

}  // namespace triga::tflite
