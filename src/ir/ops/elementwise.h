#pragma once

#include <limits>

#include "base/named_enum.h"
#include "ir/op.h"

// Operators that compute each element from the elements at the same place. All broadcast as NumPy does.
namespace triga {

TRIGA_NAMED_ENUM(FunctionKind, kIdentity, kAbs, kNeg, kSign, kFloor, kCeil, kRound, kSqrt, kRsqrt, kReciprocal, kExp,
                 kLog, kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kAsinh, kAcosh, kAtanh, kErf, kTanh,
                 kSigmoid, kSoftplus, kClamp, kLeakyRelu, kElu, kHardSigmoid, kHardSwish, kSilu, kGelu, kGeluTanh, kNot)

/// A function of one number: what Unary computes, and the activation that other operators end with.
///
///   Clamp        min(max(x, alpha), beta); NaN stays NaN
///   LeakyRelu    x >= 0 ? x : alpha * x
///   Elu          x >= 0 ? x : alpha * (exp(x) - 1)
///   HardSigmoid  clamp(alpha * x + beta, 0, 1)
///   HardSwish    x * clamp(x / 6 + 1/2, 0, 1)
///   Round        ties go to the even number
///   Not          logical on bool, bitwise on integers
/// Integers take Identity, Abs, Neg, Sign, Clamp and Not.
struct Function {
  static constexpr Function Clamp(float low, float high) { return {FunctionKind::kClamp, low, high}; }
  static constexpr Function Relu() { return Clamp(0, std::numeric_limits<float>::infinity()); }

  bool identity() const { return kind == FunctionKind::kIdentity; }
  bool operator==(const Function&) const = default;

  /// Throws kInvalidModel unless it is defined on elements of that type.
  void Check(DType dtype) const;

  /// The reference value.
  double operator()(double x) const;

  void Fields(auto& field) {
    field("function", kind);
    field("alpha", alpha);
    field("beta", beta);
  }

  FunctionKind kind = FunctionKind::kIdentity;
  float alpha = 0;
  float beta = 0;
};

/// (x) -> function(x)
struct Unary {
  static constexpr OpTraits kTraits{.name = "Unary"};
  void Fields(auto& field) { function.Fields(field); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  Function function;
};

TRIGA_NAMED_ENUM(BinaryKind, kAdd, kSub, kMul, kDiv, kPow, kMin, kMax, kMod, kFmod, kPRelu, kAnd, kOr, kXor, kShiftLeft,
                 kShiftRight)

/// (a, b) -> activation(a kind b), all of one type.
///
/// Integers wrap around; their Div truncates, and a zero divisor is an error. Mod has the sign of b, Fmod that of a.
/// Min and Max pass NaN on. PRelu is a >= 0 ? a : a * b. And, Or and Xor are logical on bool, bitwise on integers.
struct Binary {
  static constexpr OpTraits kTraits{.name = "Binary", .required_inputs = 2};
  void Fields(auto& field) {
    field("kind", kind);
    activation.Fields(field);
  }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  BinaryKind kind = BinaryKind::kAdd;
  Function activation;
};

TRIGA_NAMED_ENUM(Relation, kEqual, kNotEqual, kLess, kLessOrEqual)

/// (a, b) -> bool
struct Compare {
  static constexpr OpTraits kTraits{.name = "Compare", .required_inputs = 2};
  void Fields(auto& field) { field("relation", relation); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  Relation relation = Relation::kEqual;
};

/// (condition, a, b) -> condition ? a : b
struct Select {
  static constexpr OpTraits kTraits{.name = "Select", .required_inputs = 3};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;
};

}  // namespace triga
