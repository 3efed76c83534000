#include "ir/expression.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "ir/ops/conversion.h"
#include "ir/ops/indexing.h"
#include "ir/ops/movement.h"
#include "ir/ops/reshaping.h"

namespace triga {
namespace {

Builder& BuilderOf(const std::vector<Expr>& inputs) {
  const auto given = std::find_if(inputs.begin(), inputs.end(), [](Expr input) { return static_cast<bool>(input); });
  return (given == inputs.end() ? Expr() : *given).builder();
}

std::vector<TensorId> IdsOf(std::vector<Expr> inputs) {
  while (!inputs.empty() && !inputs.back()) inputs.pop_back();
  std::vector<TensorId> ids;
  for (const Expr input : inputs) ids.push_back(input.id());
  return ids;
}

}  // namespace

Builder& Expr::builder() const {
  if (id_ == kNone) InvalidModel("an input that it needs is omitted");
  return *builder_;
}

int Expr::rank() const {
  if (!shape().ranked()) Unsupported("the number of axes of an input must be known before the model runs");
  return shape().rank();
}

int64_t Expr::length(int64_t axis) const {
  const Shape lengths = shape();
  return lengths.ranked() ? lengths[lengths.Axis(axis)] : kUnknown;
}

Expr Expr::Scalar(double value) const {
  return {builder(), builder().Scalar(tensor().quantization ? DType::kFloat32 : dtype(), value)};
}

Expr Expr::Filled(const IntList& lengths, double value) const { return Scalar(value).Expanded(lengths); }

Expr Expr::Lengths() const { return Apply(ShapeOf{}, {*this}); }

Expr Expr::Lengths(int64_t begin, int64_t end) const { return Lengths().Sliced(0, begin, end); }

Expr Expr::Length(int64_t axis) const {
  if (const int64_t known = length(axis); known != kUnknown) return IntList(known).In(builder());
  return Lengths().Gathered(0, IntList(axis).In(builder()));
}

Expr Expr::Rank() const { return shape().ranked() ? IntList(rank()).In(builder()) : Lengths().Lengths(); }

Expr Expr::As(DType to) const { return dtype() == to && !tensor().quantization ? *this : Apply(Cast{to}, {*this}); }

Expr Expr::Map(const Function& function) const { return Apply(Unary{function}, {*this}); }

Expr Expr::Reduced(ReduceKind kind, const IntList& axes, bool keep_axes) const {
  return Apply(Reduce{kind, keep_axes}, {*this, axes.In(builder())});
}

Expr Expr::Reshaped(const IntList& lengths) const { return Apply(Reshape{}, {*this, lengths.In(builder())}); }

Expr Expr::Squeezed(const IntList& axes) const { return Apply(Squeeze{}, {*this, axes.In(builder())}); }

Expr Expr::Unsqueezed(const IntList& axes) const { return Apply(Unsqueeze{}, {*this, axes.In(builder())}); }

Expr Expr::Expanded(const IntList& lengths) const { return Apply(Expand{}, {*this, lengths.In(builder())}); }

Expr Expr::Transposed(const Ints& permutation) const {
  Ints unchanged(shape().rank());
  std::iota(unchanged.begin(), unchanged.end(), 0);
  return shape().ranked() && permutation == unchanged ? *this : Apply(Transpose{permutation}, {*this});
}

Expr Expr::Moved(int64_t from, int64_t to) const {
  if (from == to) return *this;
  Ints permutation(rank());
  std::iota(permutation.begin(), permutation.end(), 0);
  const int source = shape().Axis(from);
  const int destination = shape().Axis(to);
  permutation.erase(permutation.begin() + source);
  permutation.insert(permutation.begin() + destination, source);
  return Transposed(permutation);
}

Expr Expr::Sliced(int64_t axis, const IntList& start, const IntList& end, int64_t step) const {
  Builder& b = builder();
  return Apply(Slice{}, {*this, start.In(b), end.In(b), IntList(axis).In(b), step == 1 ? Expr() : IntList(step).In(b)});
}

Expr Expr::Reversed(int64_t axis) const { return Sliced(axis, -1, INT64_MIN, -1); }

Expr Expr::Gathered(int64_t axis, Expr indices) const { return Apply(Gather{.axis = axis}, {*this, indices}); }

Expr Expr::At(int64_t axis, int64_t index) const {
  return Sliced(axis, index, index == -1 || index == kToEnd ? kToEnd : index + 1).Squeezed(axis);
}

IntList::IntList(std::initializer_list<IntList> lists) {
  for (const IntList& list : lists) parts_.insert(parts_.end(), list.parts_.begin(), list.parts_.end());
}

Expr IntList::In(Builder& builder) const {
  std::vector<Expr> vectors;
  Ints numbers;
  const auto flush = [&] { vectors.emplace_back(builder, builder.Vector(std::exchange(numbers, {}))); };
  for (const Part& part : parts_) {
    numbers.insert(numbers.end(), part.values.begin(), part.values.end());
    if (!part.vector) continue;
    if (!numbers.empty()) flush();
    vectors.push_back(part.vector);
  }
  if (!numbers.empty() || vectors.empty()) flush();
  return Concatenate(vectors, 0);
}

Expr Apply(const Op& op, const std::vector<Expr>& inputs) {
  Builder& builder = BuilderOf(inputs);
  return {builder, builder.Add(op, IdsOf(inputs))};
}

std::vector<Expr> Apply(const Op& op, const std::vector<Expr>& inputs, size_t outputs) {
  Builder& builder = BuilderOf(inputs);
  std::vector<Expr> results;
  for (const TensorId id : builder.Add(op, IdsOf(inputs), outputs)) results.emplace_back(builder, id);
  return results;
}

Expr ApplyQuantized(const Op& op, const std::vector<Expr>& inputs, DType dtype, Quantization quantization) {
  Builder& builder = BuilderOf(inputs);
  const TensorId output = builder.graph().AddTensor(
      {.dtype = dtype, .quantization = std::make_shared<const Quantization>(std::move(quantization))});
  builder.Append({op, IdsOf(inputs), {output}, builder.origins()});
  return {builder, output};
}

Expr Combine(BinaryKind kind, const Term& a, const Term& b) { return Apply(Binary{kind}, {a.Beside(b), b.Beside(a)}); }

Expr Relate(Relation relation, const Term& a, const Term& b) {
  return Apply(Compare{relation}, {a.Beside(b), b.Beside(a)});
}

Expr Where(Expr condition, const Term& a, const Term& b) {
  return Apply(Select{}, {condition, a.Beside(b), b.Beside(a)});
}

Expr Concatenate(const std::vector<Expr>& parts, int64_t axis) {
  return parts.size() == 1 ? parts[0] : Apply(Concat{axis}, parts);
}

Expr Iota(Expr count) { return Apply(Range{}, {count.Scalar(0), count, count.Scalar(1)}); }

}  // namespace triga
