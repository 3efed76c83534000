// Operations on pictures. TFLite has neither NCHW nor explicit padding, so those become operators of their own, which
// Triga's passes cancel or fuse again.
#include <algorithm>
#include <cmath>
#include <utility>

#include "bridges/common/boundary.h"
#include "bridges/nnapi/call.h"

namespace triga::bridge {
namespace {

namespace option = tflite::option;
using nnapi::OperandCode;
using tflite::WindowOptions;

/// NNAPI gives the width first.
struct Pair {
  int32_t across = 1;
  int32_t down = 1;
};

struct Margins {
  int32_t left = 0, right = 0, top = 0, bottom = 0;
};

struct Window {
  bool padded() const { return margins.left > 0 || margins.right > 0 || margins.top > 0 || margins.bottom > 0; }

  bool same = false;
  Margins margins;
  Pair stride;
  Pair kernel;
  Pair dilation;
  int8_t activation = 0;
};

Pair NextPair(Call& call) { return {call.NextInt(), call.NextInt()}; }

/// The padding and the strides.
Window NextWindow(Call& call, bool explicit_padding) {
  Window window;
  if (explicit_padding) {
    const auto [left, right, top, bottom] =
        window.margins = {call.NextInt(), call.NextInt(), call.NextInt(), call.NextInt()};
    if (std::min({left, right, top, bottom}) < 0) Decline("its padding is negative");
  } else {
    const auto padding = static_cast<nnapi::Padding>(call.NextInt());
    window.same = padding == nnapi::Padding::kSame;
    if (!window.same && padding != nnapi::Padding::kValid) Decline("its padding is neither SAME nor VALID");
  }
  window.stride = NextPair(call);
  return window;
}

/// An operator with all of the window but its margins.
DraftOperator Windowed(DraftOperator op, const WindowOptions& slots, const Window& window) {
  const auto set = [&](const std::vector<int>& axes, Pair pair) {
    if (axes.empty()) return;
    op.Set(tflite::Number{slots.table, axes[0]}, pair.down).Set(tflite::Number{slots.table, axes[1]}, pair.across);
  };
  set(slots.strides, window.stride);
  set(slots.kernel, window.kernel);
  set(slots.dilations, window.dilation);
  op.Set(tflite::Choice{slots.table, 0}, window.same ? 0 : 1);
  return op.Set(tflite::Choice{slots.table, slots.activation}, window.activation);
}

Id ChannelsLast(Call& call, Id x, bool nchw) {
  return nchw ? call.Add({"TRANSPOSE", {x, call.Ints({0, 2, 3, 1})}}, x) : x;
}

void FinishPicture(Call& call, DraftOperator op, bool nchw) {
  if (nchw) op = {"TRANSPOSE", {call.Add(op, call.output()), call.Ints({0, 3, 1, 2})}};
  call.Finish(std::move(op));
}

/// With `value`, or with the real number 0.
Id WithMargins(Call& call, Id x, const Window& window, Id value = -1) {
  if (!window.padded()) return x;
  const auto [left, right, top, bottom] = window.margins;
  return call.Add({"PADV2", {x, call.Ints({0, 0, top, bottom, left, right, 0, 0}, {4, 2}), value}}, x);
}

/// The lengths of x's axes, each times a factor and plus an offset.
Id LengthsOf(Call& call, Id x, const Int32s& factors, const Int32s& offsets) {
  const Id shape = call.Add({"SHAPE", {x}}, ElementType::kInt32);
  return call.Add({"ADD", {call.Add({"MUL", {shape, call.Ints(factors)}}, shape), call.Ints(offsets)}}, shape);
}

enum class ConvolutionKind : uint8_t { kPlain, kDepthwise, kGrouped };

template <ConvolutionKind kKind>
void Convolution(Call& call) {
  const Id x = call.NextTensor();
  const Id filter = call.NextTensor();
  const Id bias = call.NextTensor();
  // With a padding code, the activation is followed by the layout flag or by nothing.
  const size_t integers = kKind == ConvolutionKind::kPlain ? 4 : 5;
  Window window = NextWindow(call, call.NextIs(OperandCode::kInt32, integers));
  const int32_t multiplier_or_groups = kKind == ConvolutionKind::kPlain ? 1 : call.NextInt();
  window.activation = call.NextActivation();
  const bool nchw = call.NextOptionalBool();
  if (call.remaining() > 0) window.dilation = NextPair(call);

  DraftOperator op{call.name(), {WithMargins(call, ChannelsLast(call, x, nchw), window), filter, bias}};
  const bool depthwise = kKind == ConvolutionKind::kDepthwise;
  if (depthwise) op.Set(option::kDepthMultiplier, multiplier_or_groups);
  FinishPicture(call, Windowed(op, depthwise ? option::Depthwise() : option::Conv(), window), nchw);
}

void TransposeConvolution(Call& call) {
  const Id given = call.NextTensor();
  const Id filter = call.NextTensor();
  const Id bias = call.NextTensor();
  const Id stated_shape = call.NextIs(OperandCode::kTensorInt32) ? call.NextTensor() : -1;
  Window window = NextWindow(call, stated_shape == -1);
  window.activation = call.NextActivation();
  const bool nchw = call.NextBool();
  const Id x = ChannelsLast(call, given, nchw);

  Id shape = stated_shape;
  if (stated_shape == -1) {
    const Int32s lengths = call[filter].shape;
    const auto [across, down] = window.stride;
    if (lengths.size() != 4 || std::min({lengths[1], lengths[2], across, down}) < 1) {
      Decline("it needs positive strides, and a filter of four known lengths");
    }
    shape = LengthsOf(call, x, {1, down, across, 0}, {0, lengths[1] - down, lengths[2] - across, lengths[0]});
  } else if (nchw) {
    shape = call.Add({"GATHER", {stated_shape, call.Ints({0, 2, 3, 1})}}, stated_shape);
  }
  DraftOperator op = Windowed({call.name(), {shape, filter, x, bias}}, option::TransposeConv(), window);
  if (window.padded()) {
    const auto [left, right, top, bottom] = window.margins;
    const auto before = [](int32_t margin) { return margin > 0 ? -margin : INT32_MAX; };
    op = {"STRIDED_SLICE",
          {call.Add(op, call.output()), call.Ints({0, top, left, 0}),
           call.Ints({INT32_MAX, before(bottom), before(right), INT32_MAX}), call.Ints({1, 1, 1, 1})}};
  }
  FinishPicture(call, op, nchw);
}

struct Pooling {
  explicit Pooling(Call& call) : x(call.NextTensor()), window(NextWindow(call, call.remaining() >= 9)) {
    window.kernel = NextPair(call);
    window.activation = call.NextActivation();
    nchw = call.NextOptionalBool();
    x = ChannelsLast(call, x, nchw);
  }

  DraftOperator Of(Call& call, Id source, Id margin = -1) const {
    return Windowed({call.name(), {WithMargins(call, source, window, margin)}}, option::Pool(), window);
  }

  Id x;
  Window window;
  bool nchw = false;
};

void MaxPool(Call& call) {
  const Pooling pooling(call);
  const ElementType type = call[pooling.x].type;
  const float least = type == ElementType::kUint8 ? 0 : type == ElementType::kInt8 ? INT8_MIN : -INFINITY;
  const Id margin = pooling.window.padded() ? call.ScalarLike(pooling.x, least) : -1;
  FinishPicture(call, pooling.Of(call, pooling.x, margin), pooling.nchw);
}

/// Margins do not count in the mean, so the result is divided by that of a picture of ones.
void MeanPool(Call& call) {
  Pooling pooling(call);
  if (!pooling.window.padded()) return FinishPicture(call, pooling.Of(call, pooling.x), pooling.nchw);
  const int8_t activation = std::exchange(pooling.window.activation, 0);
  const Id reals = call.Add({"DEQUANTIZE", {pooling.x}}, ElementType::kFloat32);
  const Id ones = call.Add({"FILL", {LengthsOf(call, reals, {0, 1, 1, 0}, {1, 0, 0, 1}), call.Real(1)}}, reals);
  DraftOperator quotient{"DIV", {call.Add(pooling.Of(call, reals), reals), call.Add(pooling.Of(call, ones), reals)}};
  FinishPicture(call, quotient.Set(option::kDivActivation, activation), pooling.nchw);
}

/// The new height and width, from the factors that x's are multiplied by.
Id ScaledSize(Call& call, Id x, float down, float across) {
  const Id lengths = call.Add({"SHAPE", {x}}, ElementType::kInt32);
  const Id size = call.Add({"GATHER", {lengths, call.Ints({1, 2})}}, lengths);
  const Id reals = call.Add({"CAST", {size}}, ElementType::kFloat32);
  const Id factors = call.Add(DraftOperator{"PACK", {call.Real(down), call.Real(across)}}, reals);
  return call.Add({"CAST", {call.Add({"MUL", {reals, factors}}, reals)}}, size);
}

template <const tflite::Flag& kAlignsCorners, const tflite::Flag& kHalfPixel>
void Resize(Call& call) {
  const Id given = call.NextTensor();
  const bool scaled = !call.NextIs(OperandCode::kInt32);
  const Pair size = scaled ? Pair{} : NextPair(call);
  const float across = scaled ? call.NextReal() : 0;
  const float down = scaled ? call.NextReal() : 0;
  const bool nchw = call.NextOptionalBool();
  const Id x = ChannelsLast(call, given, nchw);
  DraftOperator op{call.name(), {x, scaled ? ScaledSize(call, x, down, across) : call.Ints({size.down, size.across})}};
  op.Set(kAlignsCorners, call.NextOptionalBool());
  FinishPicture(call, op.Set(kHalfPixel, call.NextOptionalBool()), nchw);
}

/// Finishes `op`, whose first input is a picture in the layout that the next flag gives.
void FinishByLayout(Call& call, DraftOperator op) {
  const bool nchw = call.NextOptionalBool();
  op.inputs[0] = ChannelsLast(call, op.inputs[0], nchw);
  FinishPicture(call, op, nchw);
}

template <const tflite::Number& kBlock>
void MoveBlocks(Call& call) {
  DraftOperator op{call.name(), {call.NextTensor()}};
  FinishByLayout(call, op.Set(kBlock, call.NextInt()));
}

void SpaceToBatch(Call& call) {
  FinishByLayout(call, {call.name(), {call.NextTensor(), call.NextTensor(), call.NextTensor()}});
}

void BatchToSpace(Call& call) {
  FinishByLayout(call, {call.name(), {call.NextTensor(), call.NextTensor(), call.Ints({0, 0, 0, 0}, {2, 2})}});
}

constexpr Translator kSpatialTranslators[] = {
    {3, "CONV_2D", Convolution<ConvolutionKind::kPlain>},
    {4, "DEPTHWISE_CONV_2D", Convolution<ConvolutionKind::kDepthwise>},
    {55, "CONV_2D", Convolution<ConvolutionKind::kGrouped>},
    {91, "TRANSPOSE_CONV", TransposeConvolution},
    {1, "AVERAGE_POOL_2D", MeanPool},
    {12, "L2_POOL_2D", MeanPool},
    {17, "MAX_POOL_2D", MaxPool},
    {23, "RESIZE_BILINEAR", Resize<option::kBilinearAlignsCorners, option::kBilinearHalfPixel>},
    {94, "RESIZE_NEAREST_NEIGHBOR", Resize<option::kNearestAlignsCorners, option::kNearestHalfPixel>},
    {5, "DEPTH_TO_SPACE", MoveBlocks<option::kDepthToSpaceBlock>},
    {26, "SPACE_TO_DEPTH", MoveBlocks<option::kSpaceToDepthBlock>},
    {29, "BATCH_TO_SPACE_ND", BatchToSpace},
    {33, "SPACE_TO_BATCH_ND", SpaceToBatch},
};

}  // namespace

std::span<const Translator> SpatialTranslators() { return kSpatialTranslators; }

}  // namespace triga::bridge
