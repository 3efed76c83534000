#pragma once

#include "ir/builder.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/reduction.h"

namespace triga {

class IntList;

/// A tensor of a graph that is being built. Its methods and operators add nodes, so that a reader can lower an operator
/// by writing its formula: `x * (x * alpha).Map(FunctionKind::kSigmoid)`.
///
/// All of them work on lengths that are unknown until the graph runs, and count negative axes from the end.
class Expr {
 public:
  /// An omitted operand.
  Expr() = default;
  Expr(Builder& builder, TensorId id) : builder_(&builder), id_(id) {}

  explicit operator bool() const { return id_ != kNone; }
  TensorId id() const { return id_; }
  /// This and all that follow throw kInvalidModel for an omitted operand.
  Builder& builder() const;
  /// Valid until the next tensor is added.
  const Tensor& tensor() const { return builder()[id_]; }
  DType dtype() const { return tensor().dtype; }
  Shape shape() const { return tensor().shape; }
  bool constant() const { return tensor().constant(); }
  /// Throws kUnsupported if the rank is unknown.
  int rank() const;
  /// kUnknown if the rank or the length is.
  int64_t length(int64_t axis) const;

  /// A constant of rank 0 and of this tensor's type, or float32 if this is quantized.
  Expr Scalar(double value) const;
  /// A tensor of that type and the given shape, with `value` everywhere.
  Expr Filled(const IntList& lengths, double value) const;

  // Lengths, as int64 vectors.
  Expr Lengths() const;
  Expr Lengths(int64_t begin, int64_t end) const;
  Expr Length(int64_t axis) const;
  /// The number of axes, as a vector of one element.
  Expr Rank() const;

  /// Cast, unless it has that type already and is not quantized.
  Expr As(DType to) const;
  Expr Map(const Function& function) const;
  Expr Map(FunctionKind kind) const { return Map(Function{kind}); }
  Expr Reduced(ReduceKind kind, const IntList& axes, bool keep_axes = true) const;

  Expr Reshaped(const IntList& lengths) const;
  Expr Squeezed(const IntList& axes) const;
  Expr Unsqueezed(const IntList& axes) const;
  Expr Expanded(const IntList& lengths) const;
  /// Adds no node if `permutation` changes nothing.
  Expr Transposed(const Ints& permutation) const;
  /// With axis `from` moved to be axis `to`, and the others in their order.
  Expr Moved(int64_t from, int64_t to) const;
  Expr Sliced(int64_t axis, const IntList& start, const IntList& end, int64_t step = 1) const;
  Expr Reversed(int64_t axis) const;
  Expr Gathered(int64_t axis, Expr indices) const;
  /// The slice at `index`, without that axis.
  Expr At(int64_t axis, int64_t index) const;

 private:
  Builder* builder_ = nullptr;
  TensorId id_ = kNone;
};

/// Lengths, axes or bounds, as any mixture of numbers and int64 vectors: `{x.Length(0), heads, -1}`.
class IntList {
 public:
  IntList() = default;
  IntList(int64_t value) : IntList(Ints{value}) {}
  IntList(Ints values) : parts_{{std::move(values), {}}} {}
  IntList(Expr vector) : parts_{{{}, vector}} {}
  IntList(std::initializer_list<IntList> lists);

  /// All of them in one int64 vector.
  Expr In(Builder& builder) const;

 private:
  struct Part {
    Ints values;
    Expr vector;
  };
  std::vector<Part> parts_;
};

/// As the end of a slice: through the last element.
inline constexpr int64_t kToEnd = INT64_MAX;

/// Adds a node. At least one of `inputs` is not omitted.
Expr Apply(const Op& op, const std::vector<Expr>& inputs);
std::vector<Expr> Apply(const Op& op, const std::vector<Expr>& inputs, size_t outputs);

/// Adds a node whose output holds integers of type `dtype` that stand for reals.
Expr ApplyQuantized(const Op& op, const std::vector<Expr>& inputs, DType dtype, Quantization quantization);

/// Either side of an arithmetic operator: a tensor, or a number that takes the type of the other side.
struct Term {
  Term(Expr value) : tensor(value) {}
  Term(double value) : number(value) {}

  /// The tensor, or the number as a scalar like `other`'s tensor.
  Expr Beside(const Term& other) const { return tensor ? tensor : other.tensor.Scalar(number); }

  Expr tensor;
  double number = 0;
};

Expr Combine(BinaryKind kind, const Term& a, const Term& b);
inline Expr operator+(const Term& a, const Term& b) { return Combine(BinaryKind::kAdd, a, b); }
inline Expr operator-(const Term& a, const Term& b) { return Combine(BinaryKind::kSub, a, b); }
inline Expr operator*(const Term& a, const Term& b) { return Combine(BinaryKind::kMul, a, b); }
inline Expr operator/(const Term& a, const Term& b) { return Combine(BinaryKind::kDiv, a, b); }
inline Expr operator%(const Term& a, const Term& b) { return Combine(BinaryKind::kMod, a, b); }
inline Expr operator&(const Term& a, const Term& b) { return Combine(BinaryKind::kAnd, a, b); }
inline Expr operator|(const Term& a, const Term& b) { return Combine(BinaryKind::kOr, a, b); }
inline Expr Min(const Term& a, const Term& b) { return Combine(BinaryKind::kMin, a, b); }
inline Expr Max(const Term& a, const Term& b) { return Combine(BinaryKind::kMax, a, b); }
inline Expr Pow(const Term& a, const Term& b) { return Combine(BinaryKind::kPow, a, b); }
inline Expr operator-(Expr x) { return x.Map(FunctionKind::kNeg); }
inline Expr operator~(Expr x) { return x.Map(FunctionKind::kNot); }

Expr Relate(Relation relation, const Term& a, const Term& b);
inline Expr Equal(const Term& a, const Term& b) { return Relate(Relation::kEqual, a, b); }
inline Expr NotEqual(const Term& a, const Term& b) { return Relate(Relation::kNotEqual, a, b); }
inline Expr operator<(const Term& a, const Term& b) { return Relate(Relation::kLess, a, b); }
inline Expr operator<=(const Term& a, const Term& b) { return Relate(Relation::kLessOrEqual, a, b); }
inline Expr operator>(const Term& a, const Term& b) { return b < a; }
inline Expr operator>=(const Term& a, const Term& b) { return b <= a; }

/// condition ? a : b. At least one of the two is a tensor.
Expr Where(Expr condition, const Term& a, const Term& b);
/// The parts one after another along `axis`; no node for a single part.
Expr Concatenate(const std::vector<Expr>& parts, int64_t axis);
/// 0, 1, ... up to but without `count`, which has one element, in its type.
Expr Iota(Expr count);

}  // namespace triga
