#include "ir/shape.h"

#include <algorithm>

#include "base/checked.h"

namespace triga {
namespace {

void CheckRank(int64_t rank) {
  if (rank < 0 || rank > kMaxRank) Fail(ErrorCode::kLimit, "a tensor has {} axes, and the limit is {}", rank, kMaxRank);
}

}  // namespace

Shape::Shape(std::span<const int64_t> lengths) {
  CheckRank(static_cast<int64_t>(lengths.size()));
  rank_ = static_cast<int>(lengths.size());
  std::copy(lengths.begin(), lengths.end(), lengths_);
}

Shape Shape::Unranked() {
  Shape shape;
  shape.ranked_ = false;
  return shape;
}

Shape Shape::Filled(int64_t rank, int64_t length) {
  CheckRank(rank);
  Shape shape;
  shape.rank_ = static_cast<int>(rank);
  std::fill_n(shape.lengths_, rank, length);
  return shape;
}

bool Shape::known() const {
  return ranked_ && std::none_of(begin(), end(), [](int64_t length) { return length < 0; });
}

int64_t Shape::elements() const { return ranked_ ? Product(0, rank_) : kUnknown; }

int64_t Shape::Product(int begin, int end) const {
  int64_t product = 1;
  for (int axis = begin; axis < end; ++axis) {
    if (lengths_[axis] < 0) return kUnknown;
    product = CheckedMultiply(product, lengths_[axis]);
  }
  return product;
}

void Shape::push_back(int64_t length) {
  CheckRank(rank_ + 1);
  lengths_[rank_++] = length;
}

int Shape::Axis(int64_t axis) const {
  if (axis < -rank_ || axis >= rank_) InvalidModel("there is no axis {} in the shape {}", axis, *this);
  return static_cast<int>(axis < 0 ? axis + rank_ : axis);
}

bool operator==(const Shape& a, const Shape& b) {
  if (a.rank_ != b.rank_ || a.ranked_ != b.ranked_) return false;
  for (int axis = 0; axis < a.rank_; ++axis) {
    if (a[axis] != b[axis]) return false;
  }
  return true;
}

std::string ToString(const Shape& shape) {
  if (!shape.ranked()) return "[...]";
  std::vector<std::string> lengths;
  for (const int64_t length : shape) lengths.push_back(length == kUnknown ? "?" : std::to_string(length));
  return fmt::format("[{}]", Join(lengths, ","));
}

Shape DenseStrides(const Shape& shape) {
  Shape strides = Shape::Filled(shape.rank(), 1);
  for (int axis = shape.rank() - 1; axis > 0; --axis) strides[axis - 1] = CheckedMultiply(strides[axis], shape[axis]);
  return strides;
}

Shape Broadcast(const Shape& a, const Shape& b) {
  if (!a.ranked() || !b.ranked()) return Shape::Unranked();
  Shape result = a.rank() >= b.rank() ? a : b;
  const Shape& shorter = a.rank() >= b.rank() ? b : a;
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    int64_t& length = result[axis + result.rank() - shorter.rank()];
    const int64_t other = shorter[axis];
    if (length == 1 || (length == kUnknown && other != 1)) {
      length = other;
    } else if (other != 1 && other != kUnknown && other != length) {
      InvalidModel("the shapes {} and {} do not broadcast together", a, b);
    }
  }
  return result;
}

Shape BroadcastStrides(const Shape& from, const Shape& to) {
  const Shape dense = DenseStrides(from);
  Shape strides = Shape::Filled(to.rank(), 0);
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (from[axis] != 1) strides[axis + to.rank() - from.rank()] = dense[axis];
  }
  return strides;
}

}  // namespace triga
