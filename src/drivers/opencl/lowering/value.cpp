#include "drivers/opencl/lowering/value.h"

#include "base/error.h"

namespace triga::opencl {

int Narrow(int64_t value) {
  constexpr int64_t kMost = int64_t{1} << 30;
  if (value > kMost || value < -kMost) Fail(ErrorCode::kDevice, "the size {} is past opencl's limit of 2^30", value);
  return static_cast<int>(value);
}

Value Value::Filling(std::shared_ptr<Block> block, DType dtype, const Shape& shape) {
  Narrow(shape.elements());
  return {std::move(block), dtype, shape, DenseStrides(shape)};
}

bool Value::dense() const {
  const Axes axes({this, 1}, shape.rank());
  return offset == 0 && (axes.lengths.empty() || (axes.lengths.size() == 1 && axes.strides[0][0] == 1));
}

Value Value::Permuted(const Ints& permutation) const {
  Value result = *this;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    result.shape[axis] = shape[permutation[axis]];
    result.strides[axis] = strides[permutation[axis]];
  }
  return result;
}

Value Value::Sliced(int axis, int64_t begin, int64_t length) const {
  Value result = *this;
  result.shape[axis] = length;
  result.offset += begin * strides[axis];
  return result;
}

Value Value::BroadcastTo(const Shape& to) const {
  Value result{block, dtype, to, Shape::Filled(to.rank(), 0), offset};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != 1) result.strides[to.rank() - shape.rank() + axis] = strides[axis];
  }
  return result;
}

std::optional<Value> Value::Reshaped(const Shape& to) const {
  Value result{block, dtype, to, DenseStrides(to), offset};
  if (to.elements() == 0) return result;
  // Each new axis must lie within one run of evenly spaced elements.
  const Axes runs({this, 1}, shape.rank());
  size_t run = 0;
  int64_t taken = 1;
  for (int axis = to.rank() - 1; axis >= 0; --axis) {
    if (to[axis] == 1) continue;
    if (runs.lengths[run] % (taken * to[axis]) != 0) return std::nullopt;
    result.strides[axis] = runs.strides[0][run] * taken;
    taken *= to[axis];
    if (taken == runs.lengths[run]) {
      ++run;
      taken = 1;
    }
  }
  return result;
}

Ints Inverse(const Ints& permutation) {
  Ints inverse(permutation.size());
  for (size_t axis = 0; axis < permutation.size(); ++axis) inverse[permutation[axis]] = axis;
  return inverse;
}

Axes::Axes(std::span<const Value> values, int rank) : strides(values.size()) {
  for (int axis = rank - 1; axis >= 0; --axis) {
    const int64_t length = values[0].shape[axis];
    if (length == 1) continue;
    bool continues = !lengths.empty();
    for (size_t i = 0; continues && i < values.size(); ++i) {
      continues = values[i].strides[axis] == strides[i].back() * lengths.back();
    }
    if (continues) {
      lengths.back() *= length;
      continue;
    }
    lengths.push_back(length);
    for (size_t i = 0; i < values.size(); ++i) strides[i].push_back(values[i].strides[axis]);
  }
}

}  // namespace triga::opencl
