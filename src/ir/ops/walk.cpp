#include "ir/ops/walk.h"

#include <algorithm>

namespace triga {

Walk::Walk(const Shape& shape, std::initializer_list<Shape> strides) : elements_(shape.elements()) {
  axes_[0] = {1, {1, 1, 1}};
  if (elements_ == 0) return;
  for (int index = shape.rank() - 1; index >= 0; --index) {
    if (shape[index] == 1) continue;
    Axis axis{shape[index], {}};
    Axis& inner = axes_[count_ - 1];
    bool continues = true;
    for (size_t operand = 0; operand < strides.size(); ++operand) {
      axis.strides[operand] = strides.begin()[operand][index];
      continues = continues && axis.strides[operand] == inner.strides[operand] * inner.length;
    }
    if (inner.length == 1) {
      inner = axis;
    } else if (continues) {
      inner.length *= axis.length;
    } else {
      axes_[count_++] = axis;
    }
  }
}

void Walk::ForEachRun(int64_t longest, FunctionRef<void(const Run&)> visit) const {
  const Axis& row = axes_[0];
  int64_t indices[kMaxRank + 1] = {};
  int64_t offsets[kMaxOperands] = {};
  Run run;
  while (run.position < elements_) {
    for (int64_t done = 0; done < row.length; done += run.length) {
      run.length = std::min(longest, row.length - done);
      for (int i = 0; i < kMaxOperands; ++i) {
        run.operands[i] = {offsets[i] + done * row.strides[i], run.length, row.strides[i]};
      }
      visit(run);
      run.position += run.length;
    }
    for (int axis = 1; axis < count_; ++axis) {
      const bool wraps = ++indices[axis] == axes_[axis].length;
      const int64_t steps = wraps ? 1 - axes_[axis].length : 1;
      for (int i = 0; i < kMaxOperands; ++i) offsets[i] += steps * axes_[axis].strides[i];
      if (!wraps) break;
      indices[axis] = 0;
    }
  }
}

Array Centered(const TensorView& operand, const TensorView& zero_point) {
  Array result(DType::kFloat64, operand.shape);
  CastElements(operand, result.view());
  if (!zero_point) return result;
  const ReadAs<double> zeros(zero_point);
  Walk(operand.shape, {BroadcastStrides(zero_point.shape, operand.shape)}).ForEachRun(INT64_MAX, [&](const auto& run) {
    double* values = result.view().as<double>() + run.position;
    const Stretch& zero = run.operands[0];
    for (int64_t i = 0; i < run.length; ++i) values[i] -= zeros[zero.offset + i * zero.stride];
  });
  return result;
}

}  // namespace triga
