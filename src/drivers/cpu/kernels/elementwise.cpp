#include "drivers/cpu/kernels/math.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

template <FunctionKind kKind>
TRIGA_INLINE Floats Apply(Floats x, Floats alpha, Floats beta) {
  using enum FunctionKind;
  const auto unit = Clamper({0, 1});
  const auto negative = hn::Lt(x, hn::Zero(kFloats));
  if constexpr (kKind == kAbs) return hn::Abs(x);
  if constexpr (kKind == kNeg) return hn::Neg(x);
  if constexpr (kKind == kSqrt) return hn::Sqrt(x);
  if constexpr (kKind == kRsqrt) return Splat(1) / hn::Sqrt(x);
  if constexpr (kKind == kReciprocal) return Splat(1) / x;
  if constexpr (kKind == kExp) return Exp(x);
  if constexpr (kKind == kErf) return Erf(x);
  if constexpr (kKind == kTanh) return Tanh(x);
  if constexpr (kKind == kSigmoid) return Sigmoid(x);
  if constexpr (kKind == kSoftplus) return Softplus(x);
  if constexpr (kKind == kClamp) return AtMost(beta, AtLeast(alpha, x));
  if constexpr (kKind == kLeakyRelu) return hn::IfThenElse(negative, x * alpha, x);
  if constexpr (kKind == kElu) return hn::IfThenElse(negative, alpha * Expm1OfNegative(hn::Neg(hn::Abs(x))), x);
  if constexpr (kKind == kHardSigmoid) return unit(hn::MulAdd(x, alpha, beta));
  if constexpr (kKind == kHardSwish) return x * unit(FusedMulAdd(x, Splat(1.f / 6), Splat(0.5f)));
  if constexpr (kKind == kSilu) return x * Sigmoid(x);
  if constexpr (kKind == kGelu) return Gelu(x);
  if constexpr (kKind == kGeluTanh) return GeluTanh(x);
  return x;
}

template <FunctionKind kKind>
void MapUnary(const Function& function, Rows<const float> in, Rows<float> out, Extent extent) {
  const Floats alpha = Splat(function.alpha);
  const Floats beta = Splat(function.beta);
  if (in.step == extent.columns && out.step == extent.columns) extent = {1, extent.rows * extent.columns};
  for (int64_t row = 0; row < extent.rows; ++row) {
    const float* from = in.data + row * in.step;
    float* to = out.data + row * out.step;
    ForVectors(extent.columns, [&](int64_t column, int64_t lanes) TRIGA_INLINE_LAMBDA {
      Write(Apply<kKind>(Read(from + column, lanes), alpha, beta), to + column, lanes);
    });
  }
}

template <FunctionKind... kKinds>
UnaryKernel* FindUnary(FunctionKind kind) {
  UnaryKernel* found = nullptr;
  ((found = kind == kKinds ? MapUnary<kKinds> : found), ...);
  return found;
}

template <BinaryKind kKind>
TRIGA_INLINE Floats Combine(Floats a, Floats b) {
  using enum BinaryKind;
  if constexpr (kKind == kSub) return a - b;
  if constexpr (kKind == kMul) return a * b;
  if constexpr (kKind == kDiv) return a / b;
  if constexpr (kKind == kMin) return Smaller(a, b);
  if constexpr (kKind == kMax) return Larger(a, b);
  if constexpr (kKind == kPRelu) return hn::IfThenElse(hn::Lt(a, hn::Zero(kFloats)), a * b, a);
  return a + b;
}

template <BinaryKind kKind>
void MapBinary(Operand a, Operand b, Rows<float> out, Extent extent) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    const float* left = a.rows.data + row * a.rows.step;
    const float* right = b.rows.data + row * b.rows.step;
    float* to = out.data + row * out.step;
    const Floats first_left = Splat(*left);
    const Floats first_right = Splat(*right);
    const auto map = [&](bool repeat_left, bool repeat_right) TRIGA_INLINE_LAMBDA {
      ForVectors(extent.columns, [&](int64_t column, int64_t lanes) TRIGA_INLINE_LAMBDA {
        Write(Combine<kKind>(repeat_left ? first_left : Read(left + column, lanes),
                             repeat_right ? first_right : Read(right + column, lanes)),
              to + column, lanes);
      });
    };
    if (a.repeated) {
      map(true, b.repeated);
    } else if (b.repeated) {
      map(false, true);
    } else {
      map(false, false);
    }
  }
}

template <BinaryKind... kKinds>
BinaryKernel* FindBinary(BinaryKind kind) {
  BinaryKernel* found = nullptr;
  ((found = kind == kKinds ? MapBinary<kKinds> : found), ...);
  return found;
}

}  // namespace

void AddElementwise(Kernels& kernels) {
  using enum FunctionKind;
  using enum BinaryKind;
  kernels.unary = FindUnary<kIdentity, kAbs, kNeg, kSqrt, kRsqrt, kReciprocal, kExp, kErf, kTanh, kSigmoid, kSoftplus,
                            kClamp, kLeakyRelu, kElu, kHardSigmoid, kHardSwish, kSilu, kGelu, kGeluTanh>;
  kernels.binary = FindBinary<kAdd, kSub, kMul, kDiv, kMin, kMax, kPRelu>;
}

}  // namespace triga::cpu::TRIGA_ISA
