#include <cmath>

#include "formats/onnx/operators.h"

namespace triga::onnx {
namespace {

using enum FunctionKind;

template <FunctionKind kKind>
Expr Map(const Call& call) {
  return call[0].Map(kKind);
}

/// Before opset 7, the second operand could be aligned with any axis of the first.
Expr SecondOperand(const Call& call) {
  if (!call.Flag("broadcast") || !call.Has("axis")) return call[1];
  const int rank = call[1].rank();
  return call[1].Unsqueezed(Counting(rank, call[0].rank() - call[0].shape().Axis(call.Int("axis"))));
}

template <BinaryKind kKind>
Expr Pair(const Call& call) {
  return Combine(kKind, call[0], SecondOperand(call));
}

template <BinaryKind kKind>
Expr Fold(const Call& call) {
  Expr result = call[0];
  for (size_t index = 1; index < call.values().size(); ++index) result = Combine(kKind, result, call[index]);
  return result;
}

Expr Power(const Call& call) {
  const Expr base = call[0];
  const Expr exponent = SecondOperand(call);
  const DType common = !IsFloat(base.dtype()) && IsFloat(exponent.dtype()) ? DType::kFloat64 : base.dtype();
  return Pow(base.As(common), exponent.As(common)).As(base.dtype());
}

Expr Clip(const Call& call) {
  Expr x = call[0];
  if (call.opset() < 11) return x.Map(Function::Clamp(call.Float("min", -INFINITY), call.Float("max", INFINITY)));
  const Expr low = call.Optional(1);
  const Expr high = call.Optional(2);
  const std::optional<double> known_low = low ? KnownNumber(low) : -INFINITY;
  const std::optional<double> known_high = high ? KnownNumber(high) : INFINITY;
  // Clamp's bounds are floats, which cannot hold every bound of other types.
  if (known_low && known_high && (x.dtype() == DType::kFloat32 || x.dtype() == DType::kFloat16)) {
    return x.Map(Function::Clamp(static_cast<float>(*known_low), static_cast<float>(*known_high)));
  }
  if (low) x = Max(x, low);
  return high ? Min(x, high) : x;
}

Expr PRelu(const Call& call) {
  const bool per_channel = call.opset() < 7 && call[1].rank() == 1 && call[0].rank() > 1;
  return Combine(BinaryKind::kPRelu, call[0], per_channel ? Along(call[1], 1, call[0]) : call[1]);
}

Expr Swish(Expr x, float alpha) { return alpha == 1 ? x.Map(kSilu) : x * (x * alpha).Map(kSigmoid); }

Expr Gelu(const Call& call) {
  return call[0].Map(call.Choice<FunctionKind>("approximate", {{"none", kGelu}, {"tanh", kGeluTanh}}));
}

Expr Selu(const Call& call) {
  return call[0].Map({kElu, call.Float("alpha", 1.67326319f)}) * call.Float("gamma", 1.05070102f);
}

Expr Celu(const Call& call) {
  const Expr x = call[0];
  const float alpha = call.Float("alpha", 1);
  return Where(x >= 0, x, ((x / alpha).Map(kExp) - 1) * alpha);
}

Expr Shrink(const Call& call) {
  const Expr x = IsFloat(call[0].dtype()) ? call[0] : call[0].As(DType::kFloat64);
  const float threshold = call.Float("lambd", 0.5f);
  const float bias = call.Float("bias", 0);
  return Where(x < -threshold, x + bias, Where(x > threshold, x - bias, 0)).As(call[0].dtype());
}

// Near zero, these two use identities that do not subtract nearly equal numbers.
Expr Expm1(const Call& call) {
  const Expr x = call[0];
  return Where(x.Map(kAbs) < 0.5, (x.Map(kSinh) * 2) / ((-x).Map(kExp) + 1), x.Map(kExp) - 1);
}

Expr Log1p(const Call& call) {
  const Expr x = call[0];
  return Where(x.Map(kAbs) < 0.5, (x / (x + 2)).Map(kAtanh) * 2, (x + 1).Map(kLog));
}

Expr IsInf(const Call& call) {
  const double never = NAN;
  return Equal(call[0], call.Flag("detect_positive", true) ? INFINITY : never) |
         Equal(call[0], call.Flag("detect_negative", true) ? -INFINITY : never);
}

Expr WithBias(const Call& call) { return call.Optional(1) ? call[0] + call[1] : call[0]; }

using enum BinaryKind;
using enum Precision;

constexpr Operator kElementwiseOperators[] = {
    {"Abs", Map<kAbs>},
    {"Acos", Map<kAcos>},
    {"Acosh", Map<kAcosh>},
    {"Add", Pair<kAdd>},
    {"And", Pair<kAnd>},
    {"Asin", Map<kAsin>},
    {"Asinh", Map<kAsinh>},
    {"Atan", Map<kAtan>},
    {"Atanh", Map<kAtanh>},
    {"BitwiseAnd", Pair<kAnd>},
    {"BitwiseNot", Map<kNot>},
    {"BitwiseOr", Pair<kOr>},
    {"BitwiseXor", Pair<kXor>},
    {"Cast", [](const Call& call) { return call[0].As(ExactDTypeOf(call.Int("to"))); }},
    {"CastLike", [](const Call& call) { return call[0].As(call[1].dtype()); }},
    {"Ceil", Map<kCeil>},
    {"Celu", Celu, kFloat32},
    {"Clip", Clip},
    {"Cos", Map<kCos>},
    {"Cosh", Map<kCosh>},
    {"Div", Pair<kDiv>},
    {"Elu", [](const Call& call) { return call[0].Map({kElu, call.Float("alpha", 1)}); }},
    {"Equal", [](const Call& call) { return Equal(call[0], SecondOperand(call)); }},
    {"Erf", Map<kErf>},
    {"Exp", Map<kExp>},
    {"Expm1", Expm1, kFloat32},
    {"Floor", Map<kFloor>},
    {"GeGLU", [](const Call& call) { return Gelu(call) * call[1]; }, kFloat32},
    {"Gelu", Gelu},
    {"Greater", [](const Call& call) { return call[0] > SecondOperand(call); }},
    {"GreaterOrEqual", [](const Call& call) { return call[0] >= call[1]; }},
    {"HardSigmoid",
     [](const Call& call) { return call[0].Map({kHardSigmoid, call.Float("alpha", 0.2f), call.Float("beta", 0.5f)}); }},
    {"HardSwish", Map<kHardSwish>},
    {"IsInf", IsInf},
    {"IsNaN", [](const Call& call) { return NotEqual(call[0], call[0]); }},
    {"LeakyRelu", [](const Call& call) { return call[0].Map({kLeakyRelu, call.Float("alpha", 0.01f)}); }},
    {"Less", [](const Call& call) { return call[0] < SecondOperand(call); }},
    {"LessOrEqual", [](const Call& call) { return call[0] <= call[1]; }},
    {"Log", Map<kLog>},
    {"Log1p", Log1p, kFloat32},
    {"Max", Fold<kMax>},
    {"Mean", [](const Call& call) { return Fold<kAdd>(call) / static_cast<double>(call.values().size()); }, kFloat32},
    {"Min", Fold<kMin>},
    {"Mish", [](const Call& call) { return call[0] * call[0].Map(kSoftplus).Map(kTanh); }, kFloat32},
    {"Mod", [](const Call& call) { return Combine(call.Flag("fmod") ? kFmod : kMod, call[0], call[1]); }},
    {"Mul", Pair<kMul>},
    {"Neg", Map<kNeg>},
    {"Not", Map<kNot>},
    {"Or", Pair<kOr>},
    {"PRelu", PRelu},
    {"Pow", Power},
    {"Reciprocal", Map<kReciprocal>},
    {"Relu", [](const Call& call) { return call[0].Map(Function::Relu()); }},
    {"Round", Map<kRound>},
    {"Selu", Selu, kFloat32},
    {"Shrink", Shrink},
    {"Sigmoid", Map<kSigmoid>},
    {"Sign", Map<kSign>},
    {"Sin", Map<kSin>},
    {"Sinh", Map<kSinh>},
    {"Softplus", Map<kSoftplus>},
    {"Softsign", [](const Call& call) { return call[0] / (call[0].Map(kAbs) + 1); }, kFloat32},
    {"Sqrt", Map<kSqrt>},
    {"Sub", Pair<kSub>},
    {"Sum", Fold<kAdd>},
    {"SwiGLU", [](const Call& call) { return Swish(call[0], call.Float("alpha", 1)) * call[1]; }, kFloat32},
    {"Swish", [](const Call& call) { return Swish(call[0], call.Float("alpha", 1)); }, kFloat32},
    {"Tan", Map<kTan>},
    {"Tanh", Map<kTanh>},
    {"ThresholdedRelu", [](const Call& call) { return Where(call[0] > call.Float("alpha", 1), call[0], 0); }},
    {"Where", [](const Call& call) { return Where(call[0], call[1], call[2]); }},
    {"Xor", Pair<kXor>},
    {"com.microsoft::BiasGelu", [](const Call& call) { return WithBias(call).Map(kGelu); }},
    {"com.microsoft::FastGelu", [](const Call& call) { return WithBias(call).Map(kGeluTanh); }},
    {"com.microsoft::Gelu", Map<kGelu>},
    {"com.microsoft::QuickGelu", [](const Call& call) { return Swish(call[0], call.Float("alpha", 1.702f)); }},
};

}  // namespace

Family ElementwiseOperators() { return {"Element-wise", kElementwiseOperators}; }

}  // namespace triga::onnx
