#include "ir/ops/reduction.h"

#include <algorithm>
#include <numeric>

#include "ir/ops/arithmetic.h"
#include "ir/ops/rules.h"
#include "ir/ops/walk.h"

namespace triga {
namespace {

/// Floats are summed as doubles.
template <class T>
using Total = std::conditional_t<std::is_floating_point_v<T>, double, T>;

template <class T>
T IdentityOf(ReduceKind kind, DType dtype) {
  if (kind != ReduceKind::kMax && kind != ReduceKind::kMin) return kind == ReduceKind::kProduct ? 1 : 0;
  if constexpr (std::is_floating_point_v<T>) {
    return kind == ReduceKind::kMax ? -INFINITY : INFINITY;
  } else {
    if (kind == ReduceKind::kMax) return RangeOf(dtype).lowest;
    return std::is_signed_v<T> ? RangeOf(dtype).highest : std::numeric_limits<T>::max();
  }
}

template <class T>
T Combine(ReduceKind kind, T total, T value) {
  if (kind == ReduceKind::kMax) return Maximum(total, value);
  if (kind == ReduceKind::kMin) return Minimum(total, value);
  return kind == ReduceKind::kProduct ? Multiply(total, value) : Add(total, value);
}

Shape ReducedShape(const Shape& input, AxisSet axes, bool keep_axes) {
  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (keep_axes || !axes.contains(axis)) shape.push_back(axes.contains(axis) ? 1 : input[axis]);
  }
  return shape;
}

AxisSet ReducedAxes(Operands in) { return in[1] ? AxisSet(in[0].shape, IndexList(in[1], "the axes")) : AxisSet::All(); }

template <class T>
void ReduceAs(ReduceKind kind, Operands in, const TensorView& out) {
  const Shape& shape = in[0].shape;
  const Shape kept = ReducedShape(shape, ReducedAxes(in), true);
  WriteAs<T> totals(out);
  const std::span results(totals.data(), kept.elements());
  std::fill(results.begin(), results.end(), IdentityOf<T>(kind, out.dtype));
  T buffer[kChunk];
  Walk(shape, {BroadcastStrides(kept, shape)}).ForEachRun(kChunk, [&](const Walk::Run& run) {
    const T* values = Load(in[0], {run.position, run.length}, buffer);
    T* total = &results[run.operands[0].offset];
    for (int64_t i = 0; i < run.length; ++i, total += run.operands[0].stride) *total = Combine(kind, *total, values[i]);
  });
  const int64_t count = shape.elements() / kept.elements();
  if (kind != ReduceKind::kMean || (std::is_integral_v<T> && count == 0)) return;
  for (T& total : results) total /= static_cast<T>(count);
}

/// Whether `a` is more extreme than `b`. NaN is the most extreme at both ends, as in NumPy's argmax and argmin.
template <class T>
bool Beats(T a, T b, bool largest) {
  return (largest ? a > b : a < b) || (IsNan(a) && !IsNan(b));
}

}  // namespace

void Reduce::Infer(Operands in, OutputTypes out) const {
  if (kind != ReduceKind::kMax && kind != ReduceKind::kMin) RequireNumber(in[0], "the input");
  const Shape& input = in[0].shape;
  const IndexList axes(in[1], "the axes");
  Shape shape = Shape::Unranked();
  if (!in[1] && !keep_axes) {
    shape = {};
  } else if (input.ranked() && axes.known()) {
    shape = ReducedShape(input, ReducedAxes(in), keep_axes);
  } else if (input.ranked() && (keep_axes || axes.size() != kUnknown)) {
    if (axes.size() > input.rank()) InvalidModel("{} axes cannot be taken from {}", axes.size(), input);
    shape = UnknownShape(input.rank() - (keep_axes ? 0 : axes.size()));
  }
  SetOutput(out, 0, in[0].dtype, shape);
}

void Reduce::Evaluate(Operands in, Operands out) const {
  VisitComputeType(in[0].dtype, [&]<class T>(T) { ReduceAs<Total<T>>(kind, in, out[0]); });
}

void ArgExtreme::Infer(Operands in, OutputTypes out) const {
  const Shape& input = in[0].shape;
  if (!input.ranked()) return SetOutput(out, 0, DType::kInt64, input);
  AxisSet axes;
  const int searched = axes.Insert(input, axis);
  const Shape shape = ReducedShape(input, axes, keep_axis);
  if (input[searched] == 0 && shape.elements() > 0) InvalidModel("axis {} of {} has no element to choose", axis, input);
  SetOutput(out, 0, DType::kInt64, shape);
}

void ArgExtreme::Evaluate(Operands in, Operands out) const {
  const AroundAxis lines(in[0].shape, in[0].shape.Axis(axis));
  int64_t* result = out[0].as<int64_t>();
  VisitComputeType(in[0].dtype, [&]<class T>(T) {
    const ReadAs<T> x(in[0]);
    lines.ForEachLine([&](int64_t outer, int64_t inner) {
      const T* line = x.data() + lines.Offset(outer, 0, inner);
      int64_t place = 0;
      T best = line[0];
      for (int64_t i = 1; i < lines.length; ++i) {
        const T value = line[i * lines.inner];
        if (last ? Beats(best, value, largest) : !Beats(value, best, largest)) continue;
        place = i;
        best = value;
      }
      *result++ = place;
    });
  });
}

void Accumulate::Infer(Operands in, OutputTypes out) const {
  if (kind != ReduceKind::kSum && kind != ReduceKind::kProduct) InvalidModel("there is no running {}", kind);
  RequireNumber(in[0], "the input");
  RequireIndices(in[1], "the axis");
  RequireOneElement(in[1], "the axis");
  SetOutput(out, 0, in[0].dtype, in[0].shape);
}

void Accumulate::Evaluate(Operands in, Operands out) const {
  const AroundAxis lines(in[0].shape, in[0].shape.Axis(IndexAt(in[1], 0)));
  VisitComputeType(in[0].dtype, [&]<class T>(T) {
    const ReadAs<T> x(in[0]);
    WriteAs<T> y(out[0]);
    lines.ForEachLine([&](int64_t outer, int64_t inner) {
      auto total = IdentityOf<Total<T>>(kind, in[0].dtype);
      for (int64_t step = 0; step < lines.length; ++step) {
        const int64_t offset = lines.Offset(outer, reverse ? lines.length - 1 - step : step, inner);
        const auto before = std::exchange(total, Combine<Total<T>>(kind, total, x[offset]));
        y[offset] = static_cast<T>(exclusive ? before : total);
      }
    });
  });
}

void TopK::Infer(Operands in, OutputTypes out) const {
  RequireNumber(in[0], "the input");
  const IndexList count(in[1], "k");
  count.RequireSize(1);
  Shape shape = in[0].shape;
  if (shape.ranked()) {
    int64_t& length = shape[shape.Axis(axis)];
    const int64_t k = count.Length(0);
    if (length != kUnknown && k > length) InvalidModel("k is {}, but the axis has only {} elements", k, length);
    length = k;
  }
  SetOutput(out, 0, in[0].dtype, shape);
  SetOutput(out, 1, DType::kInt64, shape);
}

void TopK::Evaluate(Operands in, Operands out) const {
  const int sorted = in[0].shape.Axis(axis);
  const AroundAxis lines(in[0].shape, sorted);
  const AroundAxis best(out[0].shape, sorted);
  VisitComputeType(in[0].dtype, [&]<class T>(T) {
    using Entry = std::pair<T, int64_t>;
    const auto comes_first = [&](const Entry& a, const Entry& b) {
      if (OrderedBefore(a.first, b.first)) return !largest;
      return OrderedBefore(b.first, a.first) ? largest : a.second < b.second;
    };
    const ReadAs<T> x(in[0]);
    WriteAs<T> y(out[0]);
    std::vector<Entry> entries(lines.length);
    lines.ForEachLine([&](int64_t outer, int64_t inner) {
      for (int64_t i = 0; i < lines.length; ++i) entries[i] = {x[lines.Offset(outer, i, inner)], i};
      std::partial_sort(entries.begin(), entries.begin() + best.length, entries.end(), comes_first);
      for (int64_t i = 0; i < best.length; ++i) {
        y[best.Offset(outer, i, inner)] = entries[i].first;
        if (out[1]) out[1].as<int64_t>()[best.Offset(outer, i, inner)] = entries[i].second;
      }
    });
  });
}

}  // namespace triga
