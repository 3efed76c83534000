#include <algorithm>
#include <cmath>
#include <numbers>

#include "formats/tflite/lowering.h"
#include "ir/ops/conversion.h"

namespace triga::tflite {
namespace {

template <FunctionKind kKind>
Expr Map(const Call& call) {
  return call[0].Map(kKind);
}

template <BinaryKind kKind>
Expr Pair(const Call& call) {
  return Combine(kKind, call[0], call[1]);
}

template <BinaryKind kKind, const Choice& kActivation>
Expr ActivatedPair(const Call& call) {
  return Apply(Binary{kKind, call.Activation(kActivation)}, {call[0], call[1]});
}

Expr AddAll(const Call& call) {
  Expr sum = call[0];
  for (const Expr term : call.Inputs(1)) sum = sum + term;
  return sum;
}

Expr SquaredDifference(const Call& call) {
  const Expr difference = call[0] - call[1];
  return difference * difference;
}

Expr FloorDivide(const Call& call) {
  const Expr a = RealValues(call[0]);
  const Expr b = call[1];
  return IsFloat(a.dtype()) ? (a / b).Map(FunctionKind::kFloor) : (a - a % b) / b;
}

Expr Atan2(const Call& call) {
  const Expr y = call[0];
  const Expr x = call[1];
  const Expr angle = Where(Equal(y, 0), 0, (y / x).Map(FunctionKind::kAtan));
  return Where(x < 0, angle + Where(y < 0, -std::numbers::pi, y.Scalar(std::numbers::pi)), angle);
}

Expr Gelu(const Call& call) {
  return call[0].Map(call.Get(option::kGeluApproximates) ? FunctionKind::kGeluTanh : FunctionKind::kGelu);
}

/// A condition of one axis chooses whole rows.
Expr SelectRows(const Call& call) {
  Expr condition = call[0];
  while (call[0].shape().rank() == 1 && condition.rank() < call[1].rank()) condition = condition.Unsqueezed(-1);
  return Where(condition, call[1], call[2]);
}

Expr Requantize(const Call& call) {
  const Tensor& output = call.Output();
  if (!output.quantization) Unsupported("its output must be quantized to 8 or 16 bits");
  return ApplyQuantized(Quantize{}, {call[0]}, output.dtype, *output.quantization);
}

Expr FakeQuantize(const Call& call) {
  const int bits = call.Get(option::kFakeQuantBits);
  const float low = call.Get(option::kFakeQuantMin);
  const float high = call.Get(option::kFakeQuantMax);
  if (bits < 2 || bits > 16 || !(low < high)) InvalidModel("{} bits cannot span {} to {}", bits, low, high);
  const auto steps = static_cast<float>((1 << bits) - (call.Get(option::kFakeQuantNarrow) ? 2 : 1));
  const float scale = (high - low) / steps;
  // The range moves so that zero is one of its steps.
  const float start = -std::round(std::clamp(-low / scale, 0.0f, steps)) * scale;
  const Expr place = ((call[0] - start) / scale).Map(Function::Clamp(0, steps));
  return (place + 0.5).Map(FunctionKind::kFloor) * scale + start;
}

constexpr Lowering kElementwiseLowerings[] = {
    {"ADD", ActivatedPair<BinaryKind::kAdd, option::kAddActivation>},
    {"SUB", ActivatedPair<BinaryKind::kSub, option::kSubActivation>},
    {"MUL", ActivatedPair<BinaryKind::kMul, option::kMulActivation>},
    {"DIV", ActivatedPair<BinaryKind::kDiv, option::kDivActivation>},
    {"POW", Pair<BinaryKind::kPow>},
    {"MINIMUM", Pair<BinaryKind::kMin>},
    {"MAXIMUM", Pair<BinaryKind::kMax>},
    {"FLOOR_MOD", Pair<BinaryKind::kMod>},
    {"PRELU", Pair<BinaryKind::kPRelu>},
    {"LOGICAL_AND", Pair<BinaryKind::kAnd>},
    {"LOGICAL_OR", Pair<BinaryKind::kOr>},
    {"BITWISE_XOR", Pair<BinaryKind::kXor>},
    {"RIGHT_SHIFT", Pair<BinaryKind::kShiftRight>},
    {"ADD_N", AddAll},
    {"SQUARED_DIFFERENCE", SquaredDifference},
    {"FLOOR_DIV", FloorDivide},
    {"ATAN2", Atan2},

    {"ABS", Map<FunctionKind::kAbs>},
    {"NEG", Map<FunctionKind::kNeg>},
    {"SIGN", Map<FunctionKind::kSign>},
    {"FLOOR", Map<FunctionKind::kFloor>},
    {"CEIL", Map<FunctionKind::kCeil>},
    {"ROUND", Map<FunctionKind::kRound>},
    {"SQRT", Map<FunctionKind::kSqrt>},
    {"RSQRT", Map<FunctionKind::kRsqrt>},
    {"EXP", Map<FunctionKind::kExp>},
    {"LOG", Map<FunctionKind::kLog>},
    {"SIN", Map<FunctionKind::kSin>},
    {"COS", Map<FunctionKind::kCos>},
    {"TANH", Map<FunctionKind::kTanh>},
    {"LOGISTIC", Map<FunctionKind::kSigmoid>},
    {"HARD_SWISH", Map<FunctionKind::kHardSwish>},
    {"LOGICAL_NOT", Map<FunctionKind::kNot>},
    {"GELU", Gelu},
    {"SQUARE", [](const Call& call) { return call[0] * call[0]; }},
    {"RELU", [](const Call& call) { return call[0].Map(Function::Relu()); }},
    {"RELU6", [](const Call& call) { return call[0].Map(Function::Clamp(0, 6)); }},
    {"RELU_0_TO_1", [](const Call& call) { return call[0].Map(Function::Clamp(0, 1)); }},
    {"RELU_N1_TO_1", [](const Call& call) { return call[0].Map(Function::Clamp(-1, 1)); }},
    {"ELU", [](const Call& call) { return call[0].Map({FunctionKind::kElu, 1}); }},
    {"LEAKY_RELU",
     [](const Call& call) { return call[0].Map({FunctionKind::kLeakyRelu, call.Get(option::kLeakyReluSlope)}); }},

    {"EQUAL", [](const Call& call) { return Equal(call[0], call[1]); }},
    {"NOT_EQUAL", [](const Call& call) { return NotEqual(call[0], call[1]); }},
    {"LESS", [](const Call& call) { return call[0] < call[1]; }},
    {"LESS_EQUAL", [](const Call& call) { return call[0] <= call[1]; }},
    {"GREATER", [](const Call& call) { return call[0] > call[1]; }},
    {"GREATER_EQUAL", [](const Call& call) { return call[0] >= call[1]; }},
    {"SELECT", SelectRows},
    {"SELECT_V2", [](const Call& call) { return Where(call[0], call[1], call[2]); }},

    {"CAST", [](const Call& call) { return StoredIntegers(call[0]).As(call.Output().dtype); }},
    {"QUANTIZE", Requantize},
    {"DEQUANTIZE", [](const Call& call) { return call[0].As(DType::kFloat32); }},
    {"FAKE_QUANT", FakeQuantize},
    {"DENSIFY", [](const Call& call) { return call[0]; }},
};

}  // namespace

std::span<const Lowering> ElementwiseLowerings() { return kElementwiseLowerings; }

}  // namespace triga::tflite
