#include "ir/ops/rules.h"

namespace triga {
namespace {

void Require(bool holds, const TensorView& operand, std::string_view role, std::string_view needed) {
  if (operand && !holds) InvalidModel("{} must be {}, not {}", role, needed, operand);
}

}  // namespace

bool Compatible(const Shape& a, const Shape& b) {
  if (!a.ranked() || !b.ranked()) return true;
  if (a.rank() != b.rank()) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (!Compatible(a[axis], b[axis])) return false;
  }
  return true;
}

Shape Either(const Shape& a, const Shape& b) {
  if (!a.ranked() || !b.ranked() || a.rank() != b.rank()) return Shape::Unranked();
  Shape either = a;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] != b[axis]) either[axis] = kUnknown;
  }
  return either;
}

Shape Joined(Shape front, const Shape& back) {
  if (!front.ranked() || !back.ranked()) return Shape::Unranked();
  for (const int64_t length : back) front.push_back(length);
  return front;
}

void RequireType(const TensorView& operand, DType dtype, std::string_view role) {
  if (operand.dtype != dtype) Require(false, operand, role, ToString(dtype));
}

void RequireFloat(const TensorView& operand, std::string_view role) {
  Require(IsFloat(operand.dtype), operand, role, "of a floating-point type");
}

void RequireNumber(const TensorView& operand, std::string_view role) {
  Require(operand.dtype != DType::kBool, operand, role, "numeric");
}

void RequireIndices(const TensorView& operand, std::string_view role) {
  const bool integers = operand.dtype == DType::kInt64 || operand.dtype == DType::kInt32;
  Require(integers && !operand.quantization, operand, role, "plain int32 or int64");
}

void RequirePlainBytes(const TensorView& operand, const TensorView& zero_point, std::string_view role) {
  const bool bytes = operand.dtype == DType::kInt8 || operand.dtype == DType::kUint8;
  Require(bytes && !operand.quantization, operand, role, "plain int8 or uint8");
  RequireType(zero_point, operand.dtype, "a zero point");
}

void RequireOneElement(const TensorView& operand, std::string_view role) {
  Require(Compatible(operand.shape.elements(), 1), operand, role, "a single value");
}

void RequireShape(const TensorView& operand, const Shape& shape, std::string_view role) {
  if (operand && !Compatible(operand.shape, shape)) {
    InvalidModel("{} must have the shape {}, not {}", role, shape, operand.shape);
  }
}

void RequireBroadcastsTo(const TensorView& operand, const Shape& shape, std::string_view role) {
  if (!operand || !shape.ranked()) return;
  const int extra = shape.rank() - operand.shape.rank();
  bool fits = extra >= 0;
  for (int axis = 0; fits && axis < operand.shape.rank(); ++axis) {
    fits = operand.shape[axis] == 1 || Compatible(operand.shape[axis], shape[axis + extra]);
  }
  if (!fits) InvalidModel("{} must broadcast to {}, which {} does not", role, shape, operand.shape);
}

Shape ShapeOfRank(const TensorView& operand, int rank, std::string_view role) {
  if (!operand.shape.ranked()) return UnknownShape(rank);
  if (operand.shape.rank() != rank) InvalidModel("{} must have {} axes, not the shape {}", role, rank, operand.shape);
  return operand.shape;
}

IndexList::IndexList(const TensorView& operand, std::string_view role)
    : view_(operand), role_(role), size_(operand ? operand.shape.elements() : 0) {
  RequireIndices(operand, role);
  Require(operand.shape.rank() <= 1 && size_ <= kMaxShortTensor, operand, role, "a short list");
}

bool IndexList::known() const {
  for (int64_t index = 0; index < size_; ++index) {
    if (!known(index)) return false;
  }
  return size_ != kUnknown;
}

int64_t IndexList::Length(int64_t index) const {
  if (!known(index)) return kUnknown;
  const int64_t length = (*this)[index];
  if (length < 0) InvalidModel("{} may not hold the negative value {}", role_, length);
  return length;
}

void IndexList::RequireSize(int64_t size) const {
  if (!Compatible(size_, size)) InvalidModel("{} must hold {} values, not {}", role_, size, size_);
}

int AxisSet::Insert(const Shape& shape, int64_t axis) {
  const int index = shape.Axis(axis);
  if (contains(index)) InvalidModel("axis {} is listed twice", index);
  bits_ |= 1u << index;
  return index;
}

}  // namespace triga
