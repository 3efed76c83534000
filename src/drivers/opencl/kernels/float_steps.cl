// What the steps of a chain mean for real numbers.

#include "common.cl"

typedef float Number;
typedef float4 Numbers;
typedef int4 Mask;

#define NARROW(type, x) convert_##type##_sat(x)

INLINE Numbers Sigmoid(Numbers x) { return 1 / (1 + exp(-x)); }

INLINE Numbers ApplyFunction(int kind, float alpha, float beta, int dtype, Numbers x) {
  switch (kind) {
    case kFunctionAbs: return fabs(x);
    case kFunctionNeg: return -x;
    case kFunctionSign: return select(sign(x), x, x != x);
    case kFunctionFloor: return floor(x);
    case kFunctionCeil: return ceil(x);
    case kFunctionRound: return rint(x);
    case kFunctionSqrt: return sqrt(x);
    case kFunctionRsqrt: return rsqrt(x);
    case kFunctionReciprocal: return 1 / x;
    case kFunctionExp: return exp(x);
    case kFunctionLog: return log(x);
    case kFunctionErf: return erf(x);
    case kFunctionTanh: return tanh(x);
    case kFunctionSigmoid: return Sigmoid(x);
    case kFunctionClamp: return Clamped(x, alpha, beta);
    case kFunctionLeakyRelu: return select(alpha * x, x, x >= 0);
    case kFunctionHardSigmoid: return Clamped(alpha * x + beta, 0, 1);
    case kFunctionHardSwish: return x * Clamped(x / 6 + 0.5f, 0, 1);
    case kFunctionSilu: return x * Sigmoid(x);
    case kFunctionGelu: return 0.5f * x * (1 + erf(x * M_SQRT1_2_F));
    case kFunctionGeluTanh: return x * Sigmoid(1.5957691216f * (x + 0.044715f * x * x * x));
#if RARE_STEPS
    case kFunctionSoftplus: return Larger(x, 0) + log1p(exp(-fabs(x)));
    case kFunctionElu: return select(alpha * expm1(x), x, x >= 0);
    case kFunctionSin: return sin(x);
    case kFunctionCos: return cos(x);
    case kFunctionTan: return tan(x);
    case kFunctionAsin: return asin(x);
    case kFunctionAcos: return acos(x);
    case kFunctionAtan: return atan(x);
    case kFunctionSinh: return sinh(x);
    case kFunctionCosh: return cosh(x);
    case kFunctionAsinh: return asinh(x);
    case kFunctionAcosh: return acosh(x);
    case kFunctionAtanh: return atanh(x);
#endif
    default: return x;
  }
}

INLINE bool DividesByZero(int kind, Numbers b) { return false; }

INLINE Numbers ApplyBinary(int kind, Numbers a, Numbers b) {
  switch (kind) {
    case kBinaryAdd: return a + b;
    case kBinarySub: return a - b;
    case kBinaryMul: return a * b;
    case kBinaryDiv: return a / b;
    case kBinaryMin: return Smaller(a, b);
    case kBinaryMax: return Larger(a, b);
#if RARE_STEPS
    case kBinaryPow: return pow(a, b);
    case kBinaryFmod:
    case kBinaryMod: {
      const Numbers rest = fmod(a, b);
      return kind == kBinaryFmod ? rest : select(rest, rest + b, (rest != 0) & ((rest < 0) ^ (b < 0)));
    }
#endif
    default: return select(a * b, a, a >= 0);  // PRelu
  }
}
