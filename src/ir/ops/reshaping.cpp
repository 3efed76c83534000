#include "ir/ops/reshaping.h"

#include <algorithm>

#include "ir/elements.h"
#include "ir/ops/arithmetic.h"
#include "ir/ops/rules.h"

namespace triga {
namespace {

constexpr int kNoAxis = -1;

Shape Reshaped(const Shape& input, const IndexList& lengths, bool zero_copies) {
  Shape result = UnknownShape(lengths.size());
  // An unknown length that is copied is the same on both sides, so these two count it as 1.
  Shape source = input;
  Shape target = result;
  int open_axis = kNoAxis;
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (!lengths.known(axis)) continue;
    if (lengths[axis] == -1) {
      if (open_axis != kNoAxis) InvalidModel("only one length of the new shape may be -1");
      open_axis = axis;
      target[axis] = 1;
    } else if (lengths[axis] != 0 || !zero_copies) {
      target[axis] = result[axis] = lengths.Length(axis);
    } else if (input.ranked()) {
      target[axis] = result[axis] = input[input.Axis(axis)];
      if (result[axis] <= 0) source[axis] = target[axis] = 1;
    }
  }

  const int64_t available = source.elements();
  const int64_t taken = target.elements();
  bool fits = true;
  if (open_axis == kNoAxis) {
    fits = Compatible(input.elements(), result.elements());
  } else if (available != kUnknown && taken != kUnknown) {
    fits = taken != 0 && available % taken == 0;
    if (fits) result[open_axis] = available / taken;
  }
  if (!fits) InvalidModel("the elements of {} do not fill the shape {}", input, result);
  return result;
}

Shape Squeezed(const Shape& input, const TensorView& axes_operand) {
  const IndexList axes(axes_operand, "the axes");
  if (!input.ranked() || axes.size() == kUnknown || (!axes_operand && !input.known())) return Shape::Unranked();
  if (axes.size() > input.rank()) InvalidModel("{} axes cannot be taken from {}", axes.size(), input);
  if (!axes.known()) return UnknownShape(input.rank() - axes.size());
  const AxisSet removed(input, axes);
  Shape result;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (axes_operand ? !removed.contains(axis) : input[axis] != 1) {
      result.push_back(input[axis]);
    } else if (!Compatible(input[axis], 1)) {
      InvalidModel("axis {} of {} cannot be squeezed, as its length is not 1", axis, input);
    }
  }
  return result;
}

Shape Unsqueezed(const Shape& input, const IndexList& axes) {
  if (!input.ranked() || axes.size() == kUnknown) return Shape::Unranked();
  Shape result = UnknownShape(input.rank() + axes.size());
  if (!axes.known()) return result;
  const AxisSet added(result, axes);
  for (int axis = 0, next = 0; axis < result.rank(); ++axis) result[axis] = added.contains(axis) ? 1 : input[next++];
  return result;
}

template <class T>
int64_t RangeLength(Operands in) {
  const T start = LoadOne<T>(in[0]);
  const T limit = LoadOne<T>(in[1]);
  const T step = LoadOne<T>(in[2]);
  if (step == 0 || IsNan(start) || IsNan(limit) || IsNan(step)) InvalidModel("the step is 0, or an operand is NaN");
  const bool rises = step > 0;
  if (rises ? limit <= start : limit >= start) return 0;
  double length = 0;
  if constexpr (std::is_integral_v<T>) {
    const uint64_t distance = rises ? Subtract(limit, start) : Subtract(start, limit);
    const uint64_t whole_steps = (distance - 1) / static_cast<uint64_t>(rises ? step : Subtract(T{0}, step));
    length = static_cast<double>(whole_steps) + 1;
  } else {
    length = std::ceil(static_cast<double>(limit - start) / step);
  }
  if (!(length <= kMaxTensorBytes)) Fail(ErrorCode::kLimit, "the range would have {} elements", length);
  return static_cast<int64_t>(length);
}

}  // namespace

void ShapeOf::Infer(Operands in, OutputTypes out) const {
  if (out[0].quantization) InvalidModel("a shape cannot be quantized");
  SetOutput(out, 0, DType::kInt64, {in[0].shape.ranked() ? in[0].shape.rank() : kUnknown});
}

void ShapeOf::Evaluate(Operands in, Operands out) const {
  std::copy(in[0].shape.begin(), in[0].shape.end(), out[0].as<int64_t>());
}

void Reshape::Infer(Operands in, OutputTypes out) const {
  SetOutput(out, 0, in[0].dtype, Reshaped(in[0].shape, IndexList(in[1], "the new shape"), zero_copies));
}

void Reshape::Evaluate(Operands in, Operands out) const { CopyElements(in[0], out[0]); }

void Squeeze::Infer(Operands in, OutputTypes out) const {
  SetOutput(out, 0, in[0].dtype, Squeezed(in[0].shape, in[1]));
}

void Squeeze::Evaluate(Operands in, Operands out) const { CopyElements(in[0], out[0]); }

void Unsqueeze::Infer(Operands in, OutputTypes out) const {
  SetOutput(out, 0, in[0].dtype, Unsqueezed(in[0].shape, IndexList(in[1], "the axes")));
}

void Unsqueeze::Evaluate(Operands in, Operands out) const { CopyElements(in[0], out[0]); }

void Range::Infer(Operands in, OutputTypes out) const {
  RequireNumber(in[0], "the start");
  for (const TensorView& operand : in) {
    RequireType(operand, in[0].dtype, "each operand");
    RequireOneElement(operand, "each operand");
  }
  int64_t length = kUnknown;
  if (in[0].data && in[1].data && in[2].data) {
    VisitComputeType(in[0].dtype, [&]<class T>(T) { length = RangeLength<T>(in); });
  }
  SetOutput(out, 0, in[0].dtype, {length});
}

void Range::Evaluate(Operands in, Operands out) const {
  VisitComputeType(in[0].dtype, [&]<class T>(T) {
    const T start = LoadOne<T>(in[0]);
    const T step = LoadOne<T>(in[2]);
    WriteAs<T> values(out[0]);
    for (int64_t i = 0; i < out[0].shape[0]; ++i) values[i] = Add(start, Multiply(static_cast<T>(i), step));
  });
}

}  // namespace triga
