#include "ir/ops/elementwise.h"

#include <algorithm>
#include <functional>
#include <numbers>

#include "ir/ops/arithmetic.h"
#include "ir/ops/rules.h"
#include "ir/ops/walk.h"

namespace triga {
namespace {

/// Unlike std::clamp, it lets `high` win if the bounds cross.
template <class T>
T Clamped(T x, T low, T high) {
  return std::min(std::max(x, low), high);
}

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

bool Takes(FunctionKind kind, DType dtype) {
  using enum FunctionKind;
  if (kind == kIdentity) return true;
  if (kind == kNot) return !IsFloat(dtype);
  return IsFloat(dtype) || (IsInteger(dtype) && (kind == kAbs || kind == kNeg || kind == kSign || kind == kClamp));
}

bool Takes(BinaryKind kind, DType dtype) {
  using enum BinaryKind;
  if (kind == kAnd || kind == kOr || kind == kXor) return !IsFloat(dtype);
  if (kind == kShiftLeft || kind == kShiftRight) return IsInteger(dtype);
  return dtype != DType::kBool || kind == kMin || kind == kMax;
}

template <class T>
T ApplyToInteger(const Function& function, T x, DType dtype) {
  const T negated = Subtract(T{0}, x);
  switch (function.kind) {
    case FunctionKind::kAbs:
      return x > 0 ? x : negated;
    case FunctionKind::kNeg:
      return negated;
    case FunctionKind::kSign:
      return x > 0 ? T{1} : x == 0 ? T{0} : static_cast<T>(-1);
    case FunctionKind::kClamp:
      return Clamped(x, CastValue<T>(function.alpha), CastValue<T>(function.beta));
    case FunctionKind::kNot:
      return dtype == DType::kBool ? x ^ 1 : ~x;
    default:
      return x;
  }
}

/// Stores function(x) for each of `values` from `position` on, using them as working space.
template <class T>
void ApplyAndStore(const Function& function, std::span<T> values, const TensorView& out, int64_t position) {
  if (!function.identity()) {
    for (T& value : values) {
      if constexpr (std::is_integral_v<T>) {
        value = ApplyToInteger(function, value, out.dtype);
      } else {
        value = static_cast<T>(function(value));
      }
    }
  }
  Store<T>(values, out, position);
}

/// Two runs of operands side by side, and room for their results.
template <class T, class Result = T>
struct Pairs {
  void Apply(const auto& operation) const {
    for (size_t i = 0; i < results.size(); ++i) results[i] = operation(a[i], b[i]);
  }

  const T* a;
  const T* b;
  std::span<Result> results;
};

template <class T>
void CombineBits(BinaryKind kind, const Pairs<T>& pairs) {
  constexpr uint64_t kBits = 64;
  switch (kind) {
    case BinaryKind::kAnd:
      return pairs.Apply([](T a, T b) { return a & b; });
    case BinaryKind::kOr:
      return pairs.Apply([](T a, T b) { return a | b; });
    case BinaryKind::kXor:
      return pairs.Apply([](T a, T b) { return a ^ b; });
    case BinaryKind::kShiftLeft:
      return pairs.Apply([](T a, uint64_t b) { return b < kBits ? a << b : 0; });
    default:
      return pairs.Apply([](T a, uint64_t b) { return b < kBits ? a >> b : a >> (kBits - 1) >> 1; });
  }
}

template <class T>
void Combine(BinaryKind kind, const Pairs<T>& pairs) {
  switch (kind) {
    case BinaryKind::kAdd:
      return pairs.Apply([](T a, T b) { return Add(a, b); });
    case BinaryKind::kSub:
      return pairs.Apply([](T a, T b) { return Subtract(a, b); });
    case BinaryKind::kMul:
      return pairs.Apply([](T a, T b) { return Multiply(a, b); });
    case BinaryKind::kDiv:
      return pairs.Apply([](T a, T b) { return Divide(a, b); });
    case BinaryKind::kPow:
      return pairs.Apply([](T a, T b) { return Power(a, b); });
    case BinaryKind::kMin:
      return pairs.Apply([](T a, T b) { return Minimum(a, b); });
    case BinaryKind::kMax:
      return pairs.Apply([](T a, T b) { return Maximum(a, b); });
    case BinaryKind::kMod:
      return pairs.Apply([](T a, T b) { return Modulo(a, b); });
    case BinaryKind::kFmod:
      return pairs.Apply([](T a, T b) { return Remainder(a, b); });
    case BinaryKind::kPRelu:
      return pairs.Apply([](T a, T b) { return std::greater_equal<T>()(a, 0) ? a : Multiply(a, b); });
    default:
      if constexpr (std::is_integral_v<T>) CombineBits(kind, pairs);
  }
}

template <class T>
void Relate(Relation relation, const Pairs<T, uint8_t>& pairs) {
  switch (relation) {
    case Relation::kEqual:
      return pairs.Apply([](T a, T b) { return a == b; });
    case Relation::kNotEqual:
      return pairs.Apply([](T a, T b) { return a != b; });
    case Relation::kLess:
      return pairs.Apply([](T a, T b) { return a < b; });
    case Relation::kLessOrEqual:
      return pairs.Apply([](T a, T b) { return a <= b; });
  }
}

/// Calls visit(a, b, run) with the elements of the first two operands, broadcast to `shape`, a chunk at a time.
template <class T>
void ForEachPair(Operands in, const Shape& shape, const auto& visit) {
  T a[kChunk];
  T b[kChunk];
  const Walk walk(shape, {BroadcastStrides(in[0].shape, shape), BroadcastStrides(in[1].shape, shape)});
  walk.ForEachRun(kChunk, [&](const Walk::Run& run) {
    visit(Load(in[0], run.operands[0], a), Load(in[1], run.operands[1], b), run);
  });
}

}  // namespace

void Function::Check(DType dtype) const {
  if (!Takes(kind, dtype)) InvalidModel("{} is not defined on {}", kind, dtype);
}

double Function::operator()(double x) const {
  using enum FunctionKind;
  // clang-format off
  switch (kind) {
    case kIdentity: return x;
    case kAbs: return std::fabs(x);
    case kNeg: return -x;
    case kSign: return x > 0 ? 1 : x < 0 ? -1 : x;
    case kFloor: return std::floor(x);
    case kCeil: return std::ceil(x);
    case kRound: return std::rint(x);
    case kSqrt: return std::sqrt(x);
    case kRsqrt: return 1 / std::sqrt(x);
    case kReciprocal: return 1 / x;
    case kExp: return std::exp(x);
    case kLog: return std::log(x);
    case kSin: return std::sin(x);
    case kCos: return std::cos(x);
    case kTan: return std::tan(x);
    case kAsin: return std::asin(x);
    case kAcos: return std::acos(x);
    case kAtan: return std::atan(x);
    case kSinh: return std::sinh(x);
    case kCosh: return std::cosh(x);
    case kAsinh: return std::asinh(x);
    case kAcosh: return std::acosh(x);
    case kAtanh: return std::atanh(x);
    case kErf: return std::erf(x);
    case kTanh: return std::tanh(x);
    case kSigmoid: return Sigmoid(x);
    case kSoftplus: return std::max(x, 0.0) + std::log1p(std::exp(-std::fabs(x)));
    case kClamp: return Clamped<double>(x, alpha, beta);
    case kLeakyRelu: return x >= 0 ? x : alpha * x;
    case kElu: return x >= 0 ? x : alpha * std::expm1(x);
    case kHardSigmoid: return Clamped(alpha * x + beta, 0.0, 1.0);
    case kHardSwish: return x * Clamped(x / 6 + 0.5, 0.0, 1.0);
    case kSilu: return x * Sigmoid(x);
    case kGelu: return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case kGeluTanh: return x * Sigmoid(std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x));
    case kNot: return x == 0;
  }
  // clang-format on
  return x;
}

void Unary::Infer(Operands in, OutputTypes out) const {
  function.Check(in[0].dtype);
  SetOutput(out, 0, in[0].dtype, in[0].shape);
}

void Unary::Evaluate(Operands in, Operands out) const {
  const int64_t count = in[0].shape.elements();
  VisitComputeType(in[0].dtype, [&]<class T>(T) {
    T values[kChunk];
    for (int64_t offset = 0; offset < count; offset += kChunk) {
      const int64_t length = std::min(kChunk, count - offset);
      const T* loaded = Load(in[0], {offset, length}, values);
      if (loaded != values) std::copy_n(loaded, length, values);
      ApplyAndStore(function, std::span(values, length), out[0], offset);
    }
  });
}

void Binary::Infer(Operands in, OutputTypes out) const {
  RequireType(in[1], in[0].dtype, "the second input");
  if (!Takes(kind, in[0].dtype)) InvalidModel("{} is not defined on {}", kind, in[0].dtype);
  activation.Check(in[0].dtype);
  SetOutput(out, 0, in[0].dtype, Broadcast(in[0].shape, in[1].shape));
}

void Binary::Evaluate(Operands in, Operands out) const {
  VisitComputeType(in[0].dtype, [&]<class T>(T) {
    T buffer[kChunk];
    ForEachPair<T>(in, out[0].shape, [&](const T* a, const T* b, const Walk::Run& run) {
      const std::span results(buffer, run.length);
      Combine<T>(kind, {a, b, results});
      ApplyAndStore(activation, results, out[0], run.position);
    });
  });
}

void Compare::Infer(Operands in, OutputTypes out) const {
  RequireType(in[1], in[0].dtype, "the second input");
  SetOutput(out, 0, DType::kBool, Broadcast(in[0].shape, in[1].shape));
}

void Compare::Evaluate(Operands in, Operands out) const {
  VisitComputeType(in[0].dtype, [&]<class T>(T) {
    ForEachPair<T>(in, out[0].shape, [&](const T* a, const T* b, const Walk::Run& run) {
      Relate<T>(relation, {a, b, std::span(out[0].as<uint8_t>() + run.position, run.length)});
    });
  });
}

void Select::Infer(Operands in, OutputTypes out) const {
  RequireType(in[0], DType::kBool, "the condition");
  RequireType(in[2], in[1].dtype, "the second choice");
  SetOutput(out, 0, in[1].dtype, Broadcast(in[0].shape, Broadcast(in[1].shape, in[2].shape)));
}

void Select::Evaluate(Operands in, Operands out) const {
  const Shape& shape = out[0].shape;
  const int64_t size = SizeOf(out[0].dtype);
  const Walk walk(shape, {BroadcastStrides(in[0].shape, shape), BroadcastStrides(in[1].shape, shape),
                          BroadcastStrides(in[2].shape, shape)});
  walk.ForEachRun(INT64_MAX, [&](const Walk::Run& run) {
    const auto [condition, a, b] = run.operands;
    const uint8_t* conditions = in[0].as<uint8_t>() + condition.offset;
    const std::byte* first = in[1].as<std::byte>() + a.offset * size;
    const std::byte* second = in[2].as<std::byte>() + b.offset * size;
    std::byte* results = out[0].as<std::byte>() + run.position * size;
    for (int64_t i = 0; i < a.length; ++i) {
      const bool chosen = conditions[i * condition.stride] != 0;
      CopyBytes(results + i * size, chosen ? first + i * a.stride * size : second + i * b.stride * size, size);
    }
  });
}

}  // namespace triga
