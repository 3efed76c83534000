#pragma once

#include "drivers/cpu/kernels/vector.h"

// Transcendental functions on vectors, good to a few units in the last place unless they say otherwise. NaN passes
// through all of them.
namespace triga::cpu::TRIGA_ISA {

/// first + x * (second + x * (...))
template <class... Rest>
TRIGA_INLINE Floats Polynomial(Floats x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Splat(first);
  } else {
    return hn::MulAdd(Polynomial(x, rest...), x, Splat(first));
  }
}

/// exp(x) = power * (1 + excess), with `power` a power of two.
struct SplitExp {
  Floats power;
  Floats excess;
};

/// The least x whose exponential is a normal float.
inline constexpr float kLeastExponent = -87.3f;

/// For x from kLeastExponent to 88. Taylor's series to the sixth power is within 1.2e-7 for |r| <= ln(2) / 2.
TRIGA_INLINE SplitExp SplitExponential(Floats x) {
  const Floats bias = Splat(kRoundingBias + 127);
  const Floats biased = hn::MulAdd(x, Splat(1.44269504f), bias);
  const Floats n = hn::Sub(biased, bias);
  // ln(2) in two parts, the first so short that its product with n is exact.
  const Floats r = hn::NegMulAdd(n, Splat(1.42860682e-6f), hn::NegMulAdd(n, Splat(0.693145752f), x));
  return {hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kInts, biased))),
          hn::Mul(r, Polynomial(r, 1.f, 1.f / 2, 1.f / 6, 1.f / 24, 1.f / 120, 1.f / 720))};
}

/// exp(x) for x <= 0. What would be subnormal, and slow, is zero.
TRIGA_INLINE Floats ExpOfNegative(Floats x) {
  const auto [power, excess] = SplitExponential(x);
  return hn::IfThenZeroElse(hn::Lt(x, Splat(kLeastExponent)), hn::MulAdd(power, excess, power));
}

/// exp(x) - 1 for x <= 0, accurate near zero.
TRIGA_INLINE Floats Expm1OfNegative(Floats x) {
  const auto [power, excess] = SplitExponential(AtLeast(Splat(kLeastExponent), x));
  return hn::MulAdd(power, excess, hn::Sub(power, Splat(1)));
}

/// As the square of exp(x / 2), which overflows and underflows where it should.
TRIGA_INLINE Floats Exp(Floats x) {
  const auto [power, excess] = SplitExponential(Clamper({kLeastExponent, 88})(hn::Mul(x, Splat(0.5f))));
  const Floats root = hn::MulAdd(power, excess, power);
  return hn::Mul(root, root);
}

TRIGA_INLINE Floats Sigmoid(Floats x) {
  const Floats small = ExpOfNegative(hn::Or(x, hn::SignBit(kFloats)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, Splat(0)), small, Splat(1)), hn::Add(small, Splat(1)));
}

/// 2^(x * scale), as power * rest. The exponent must round to between -126 and 128, where the power is infinite.
/// It takes fewer steps than SplitExponential, but its error grows with the exponent, from 1e-7 to 1e-6.
struct SplitPower {
  TRIGA_INLINE SplitPower(Floats x, float scale) {
    const Floats bias = Splat(kRoundingBias + 127);
    const Floats biased = hn::MulAdd(x, Splat(scale), bias);
    const Floats fraction = hn::MulAdd(x, Splat(scale), hn::Sub(bias, biased));
    power = hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kInts, biased)));
    rest = Polynomial(fraction, 1.f, 0.693146978f, 0.240222421f, 0.0555073374f, 0.00967151281f, 0.00132647272f);
  }

  Floats power;
  Floats rest;
};

/// factor * sigmoid(x), as factor / (1 + exp(-x)). From -x = 88.4 the exponential is infinite, and the result zero.
TRIGA_INLINE Floats TimesSigmoid(Floats factor, Floats x) {
  const auto [power, rest] = SplitPower(Clamper({-88.7f, -kLeastExponent})(x), -1.44269504f);
  return hn::Div(factor, hn::MulAdd(power, rest, Splat(1)));
}

TRIGA_INLINE Floats Tanh(Floats x) {
  const Floats e = Expm1OfNegative(hn::Mul(hn::Abs(x), Splat(-2)));
  return hn::CopySign(hn::Div(e, hn::Add(e, Splat(2))), x);
}

/// max(x, 0) + log(1 + e) with e = exp(-|x|), the logarithm as the series of 2 atanh(e / (2 + e)).
TRIGA_INLINE Floats Softplus(Floats x) {
  const Floats e = ExpOfNegative(hn::Neg(hn::Abs(x)));
  const Floats z = hn::Div(e, hn::Add(e, Splat(2)));
  const Floats series = Polynomial(hn::Mul(z, z), 2.f, 2.f / 3, 2.f / 5, 2.f / 7, 2.f / 9, 2.f / 11, 2.f / 13);
  return hn::MulAdd(z, series, AtLeast(Splat(0), x));
}

/// 1 - erf(x) for x >= 0, within 1.5e-7: formula 7.1.26 of Abramowitz and Stegun.
TRIGA_INLINE Floats Erfc(Floats x) {
  const Floats t = hn::Div(Splat(1), hn::MulAdd(x, Splat(0.3275911f), Splat(1)));
  const Floats series = Polynomial(t, 0.254829592f, -0.284496736f, 1.421413741f, -1.453152027f, 1.061405429f);
  return hn::Mul(hn::Mul(t, series), ExpOfNegative(hn::Neg(hn::Mul(x, x))));
}

/// Near zero, where 1 - Erfc loses its digits, Taylor's series.
TRIGA_INLINE Floats Erf(Floats x) {
  const Floats series = Polynomial(hn::Mul(x, x), 1.f, -1.f / 3, 1.f / 10, -1.f / 42, 1.f / 216, -1.f / 1320);
  return hn::IfThenElse(hn::Lt(hn::Abs(x), Splat(0.5f)), hn::Mul(hn::Mul(x, Splat(1.12837917f)), series),
                        hn::CopySign(hn::Sub(Splat(1), Erfc(hn::Abs(x))), x));
}

/// max(x, 0) - |x| * tail, where the polynomial is a minimax fit to the base-2 logarithm of the normal distribution's
/// tail beyond |x|. The result is within 7e-8 before rounding: an absolute bound, not a relative one.
TRIGA_INLINE Floats Gelu(Floats x) {
  const Floats size = hn::IfThenElseZero(hn::Lt(hn::Abs(x), Splat(8)), hn::Abs(x));
  const Floats exponent = Polynomial(size, -1.f, -1.15111821f, -0.459088106f, -0.0528657059f, 0.00759576886f,
                                     -5.4073729e-4f, -2.08959177e-5f, 5.00754817e-6f);
  const auto [power, rest] = SplitPower(exponent, 1);
  return hn::NegMulAdd(hn::Mul(size, power), rest, AtLeast(Splat(0), x));
}

/// (1 + tanh(u)) / 2 is sigmoid(2 u).
TRIGA_INLINE Floats GeluTanh(Floats x) {
  constexpr float kTwiceRoot = 2 * 0.797884561f;
  return TimesSigmoid(x, hn::Mul(x, Polynomial(hn::Mul(x, x), kTwiceRoot, kTwiceRoot * 0.044715f)));
}

}  // namespace triga::cpu::TRIGA_ISA
