// What the steps of a chain mean for integers and booleans. They are computed in 64 bits and wrap when stored.

#include "common.cl"

typedef long Number;
typedef long4 Numbers;
typedef long4 Mask;

#define NARROW(type, x) convert_##type(x)

INLINE Numbers Negated(Numbers x) { return as_long4(0 - as_ulong4(x)); }

INLINE Numbers ApplyFunction(int kind, float alpha, float beta, int dtype, Numbers x) {
  switch (kind) {
    case kFunctionAbs: return as_long4(abs(x));
    case kFunctionNeg: return Negated(x);
    case kFunctionSign: return clamp(x, (Numbers)-1, (Numbers)1);
    case kFunctionClamp: return min(max(x, (Numbers)convert_long_sat(alpha)), (Numbers)convert_long_sat(beta));
    case kFunctionNot: return dtype == kDTypeBool ? x ^ 1 : ~x;
    default: return x;
  }
}

INLINE bool DividesByZero(int kind, Numbers b) {
  return (kind == kBinaryDiv || kind == kBinaryMod || kind == kBinaryFmod) && any(b == 0);
}

INLINE Numbers ApplyBinary(int kind, Numbers a, Numbers b) {
  switch (kind) {
    case kBinaryAdd: return as_long4(as_ulong4(a) + as_ulong4(b));
    case kBinarySub: return as_long4(as_ulong4(a) - as_ulong4(b));
    case kBinaryMul: return as_long4(as_ulong4(a) * as_ulong4(b));
    case kBinaryMin: return min(a, b);
    case kBinaryMax: return max(a, b);
    case kBinaryAnd: return a & b;
    case kBinaryOr: return a | b;
    case kBinaryXor: return a ^ b;
    default: {
      // Dividing the lowest number by -1 traps on some devices.
      const Numbers divisor = select(b, (Numbers)1, b == -1);
      if (kind == kBinaryDiv) return select(a / divisor, Negated(a), b == -1);
      const Numbers rest = a % divisor;
      return kind == kBinaryFmod ? rest : select(rest, rest + b, (rest != 0) & ((rest ^ b) < 0));
    }
  }
}
