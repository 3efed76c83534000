#include "drivers/cpu/kernels/byte_writer.h"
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
  if constexpr (kKind == kSilu) return TimesSigmoid(x, x);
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

/// out = combine(a, b), of the stored values.
template <class T, class Combine>
TRIGA_INLINE void MapBytes(Rows<const void> a, Rows<const void> b, Rows<void> out, Extent extent,
                           const ByteWriter write, const Combine& combine) {
  for (int64_t row = 0; row < extent.rows; ++row) {
    const T* left = static_cast<const T*>(a.data) + row * a.step;
    const T* right = static_cast<const T*>(b.data) + row * b.step;
    uint8_t* to = static_cast<uint8_t*>(out.data) + row * out.step;
    const auto at = [&](int64_t column, int64_t lanes = kLanes) TRIGA_INLINE_LAMBDA {
      return combine(Read(left + column, lanes), Read(right + column, lanes));
    };
    int64_t done = 0;
    for (; done + 4 * kLanes <= extent.columns; done += 4 * kLanes) {
      write({at(done), at(done + kLanes), at(done + 2 * kLanes), at(done + 3 * kLanes)}, to + done);
    }
    if (done + 2 * kLanes <= extent.columns) {
      write({at(done), at(done + kLanes)}, to + done);
      done += 2 * kLanes;
    }
    ForVectors(extent.columns - done, [&](int64_t start, int64_t lanes) TRIGA_INLINE_LAMBDA {
      write({at(done + start, lanes)}, to + done + start, lanes);
    });
  }
}

void CombineBytes(BinaryKind kind, const ByteOperand& a, const ByteOperand& b, Rows<void> out, Extent extent,
                  const Encoding& encoding, Bounds bounds) {
  const auto map = [&](const auto& combine) TRIGA_INLINE_LAMBDA {
    if (encoding.dtype == DType::kInt8)
      return MapBytes<int8_t>(a.rows, b.rows, out, extent, {encoding, bounds}, combine);
    MapBytes<uint8_t>(a.rows, b.rows, out, extent, {encoding, bounds}, combine);
  };
  const Floats a_zero = Splat(static_cast<float>(a.encoding.zero_point));
  const Floats b_zero = Splat(static_cast<float>(b.encoding.zero_point));
  const Floats a_factor = Splat(a.encoding.scale / encoding.scale);
  if (kind == BinaryKind::kMul) {
    const Floats factor = a_factor * Splat(b.encoding.scale);
    return map([=](Floats x, Floats y) TRIGA_INLINE_LAMBDA { return (x - a_zero) * (y - b_zero) * factor; });
  }
  const Floats b_factor = Splat(b.encoding.scale / encoding.scale);
  const Floats offset = hn::Neg(a_zero * a_factor + b_zero * b_factor);
  map([=](Floats x, Floats y)
          TRIGA_INLINE_LAMBDA { return FusedMulAdd(x, a_factor, FusedMulAdd(y, b_factor, offset)); });
}

}  // namespace

void AddElementwise(Kernels& kernels) {
  using enum FunctionKind;
  using enum BinaryKind;
  kernels.unary = FindUnary<kIdentity, kAbs, kNeg, kSqrt, kRsqrt, kReciprocal, kExp, kErf, kTanh, kSigmoid, kSoftplus,
                            kClamp, kLeakyRelu, kElu, kHardSigmoid, kHardSwish, kSilu, kGelu, kGeluTanh>;
  kernels.binary = FindBinary<kAdd, kSub, kMul, kDiv, kMin, kMax, kPRelu>;
  kernels.combine_bytes = CombineBytes;
}

}  // namespace triga::cpu::TRIGA_ISA
