#include "formats/tflite/lowerings/weights.h"
#include "ir/ops/matmul.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"

// Matrix products and normalizations.
namespace triga::tflite {
namespace {

Expr FullyConnected(const Call& call) {
  if (call.Get(option::kDenseWeightsFormat) != 0) Unsupported("shuffled weights are not supported");
  Expr x = call[0];
  const Expr weights = Weights(call, 1, x);
  const bool is_matrix = x.shape().rank() == 2 && x.length(1) == weights.length(1);
  if (!is_matrix && !call.Get(option::kDenseKeepsAxes)) x = x.Reshaped({-1, weights.Length(1)});
  const MatMul product{.transpose_b = true, .activation = call.Activation(option::kDenseActivation)};
  Expr bias = Bias(call, 2, x, weights);
  if (bias && bias.shape().rank() != 1) bias = bias.Reshaped(-1);
  return Apply(product, {x, weights, bias});
}

Expr BatchMatMul(const Call& call) {
  return Apply(MatMul{call.Get(option::kAdjointA) != 0, call.Get(option::kAdjointB) != 0}, {call[0], call[1]});
}

Expr ScaledSoftmax(const Call& call) {
  const float beta = call.Get(option::kSoftmaxBeta);
  return Apply(Softmax{}, {beta == 1 ? call[0] : call[0] * beta});
}

Expr L2Normalization(const Call& call) {
  constexpr double kLeastNorm = 1e-6;
  const Expr x = call[0];
  const Expr norm = (x * x).Reduced(ReduceKind::kSum, -1).Map(FunctionKind::kSqrt);
  return Activated(x / Max(norm, kLeastNorm), call.Activation(option::kL2NormActivation));
}

Expr LocalResponseNormalization(const Call& call) {
  const Expr x = call[0];
  const int64_t width = int64_t{call.Get(option::kLrnRadius)} * 2 + 1;
  Window window = Window::Of({1, 1, width});
  window.padding = Padding::kSameUpper;
  const Expr mean = Apply(Pool{PoolKind::kPaddedAverage, window}, {(x * x).Unsqueezed(-1)}).Squeezed(-1);
  const double alpha = call.Get(option::kLrnAlpha) * static_cast<double>(width);
  return x * Pow(mean * alpha + call.Get(option::kLrnBias), -call.Get(option::kLrnBeta));
}

/// Circle normalizes [N, H, W, C] over its cells, and [N, C, length] along its last axis.
Expr InstanceNorm(const Call& call) {
  const bool channels_last = call[0].rank() != 3;
  const Normalize normalize{channels_last ? Ints{1, 2} : Ints{2}, call.Get(option::kInstanceNormEpsilon)};
  const auto by_channel = [&](size_t input) {
    return DeclaredReals(call, input).Reshaped(channels_last ? Ints{-1} : Ints{-1, 1});
  };
  const Expr normalized = Apply(normalize, {call[0], by_channel(1), by_channel(2)});
  return Activated(normalized, call.Activation(option::kInstanceNormActivation));
}

Expr RmsNorm(const Call& call) {
  const Normalize normalize{.axes = {-1}, .epsilon = call.Get(option::kRmsNormEpsilon), .subtract_mean = false};
  return Apply(normalize, {call[0], call[1], call.Optional(2)});
}

constexpr Lowering kLayersLowerings[] = {
    {"FULLY_CONNECTED", FullyConnected},
    {"BATCH_MATMUL", BatchMatMul},
    {"SOFTMAX", ScaledSoftmax},
    {"LOG_SOFTMAX", [](const Call& call) { return Apply(Softmax{.log = true}, {call[0]}); }},
    {"L2_NORMALIZATION", L2Normalization},
    {"LOCAL_RESPONSE_NORMALIZATION", LocalResponseNormalization},
    {"INSTANCE_NORM", InstanceNorm},
    {"RMS_NORM", RmsNorm},
};

}  // namespace

std::span<const Lowering> LayerLowerings() { return kLayersLowerings; }

}  // namespace triga::tflite
