#pragma once

#include "base/checked.h"
#include "ir/op.h"

// What shape rules share. Every check passes over what is not yet known, and throws kInvalidModel with the `role` of
// the operand ("the weights") in its message.
namespace triga {

/// Stands for an element of an int64 shape operand that is unknown while others are known.
inline constexpr int64_t kUnknownElement = INT64_MIN + 0x5a17'0c3e'91d7;

/// The most elements in a tensor whose values are worked out along with the shapes.
inline constexpr int64_t kMaxShortTensor = 64;

inline bool IsShort(const Shape& shape) { return shape.known() && shape.elements() <= kMaxShortTensor; }

inline bool IsShapeOperand(const Op& op, size_t index) {
  return index < 32 && (op.traits().shape_operands >> index & 1);
}

/// Whether some tensor could have both lengths, or both shapes.
inline bool Compatible(int64_t a, int64_t b) { return a == b || a == kUnknown || b == kUnknown; }
bool Compatible(const Shape& a, const Shape& b);

/// What is known of a tensor that has either shape.
Shape Either(const Shape& a, const Shape& b);

/// `rank` unknown lengths; unranked if the rank is unknown too.
inline Shape UnknownShape(int64_t rank) { return rank == kUnknown ? Shape::Unranked() : Shape::Filled(rank, kUnknown); }

/// The axes of `shape` from `begin` up to `end`.
inline Shape Part(const Shape& shape, int begin, int end) {
  return Shape(std::span(shape.begin() + begin, shape.begin() + end));
}

Shape Joined(Shape front, const Shape& back);

/// Sets the type and shape of output `index`, if the node has it.
inline void SetOutput(OutputTypes out, size_t index, DType dtype, const Shape& shape) {
  if (index >= out.size()) return;
  out[index].dtype = dtype;
  out[index].shape = shape;
}

// These pass an omitted operand.
void RequireType(const TensorView& operand, DType dtype, std::string_view role);
void RequireFloat(const TensorView& operand, std::string_view role);
void RequireNumber(const TensorView& operand, std::string_view role);
void RequireIndices(const TensorView& operand, std::string_view role);
/// An unquantized int8 or uint8 operand, and its zero point of the same type.
void RequirePlainBytes(const TensorView& operand, const TensorView& zero_point, std::string_view role);
void RequireOneElement(const TensorView& operand, std::string_view role);
void RequireShape(const TensorView& operand, const Shape& shape, std::string_view role);
void RequireBroadcastsTo(const TensorView& operand, const Shape& shape, std::string_view role);

/// The shape of an operand that must have `rank` axes.
Shape ShapeOfRank(const TensorView& operand, int rank, std::string_view role);

/// Element `index` of an int32 or int64 tensor.
inline int64_t IndexAt(const TensorView& view, int64_t index) {
  return view.dtype == DType::kInt64 ? view.as<int64_t>()[index] : view.as<int32_t>()[index];
}

/// An int32 or int64 operand with at most one axis, whose length and values may be unknown.
class IndexList {
 public:
  /// An omitted operand is an empty list.
  IndexList(const TensorView& operand, std::string_view role);

  /// May be kUnknown.
  int64_t size() const { return size_; }
  bool known(int64_t index) const { return view_.data != nullptr && (*this)[index] != kUnknownElement; }
  bool known() const;
  int64_t operator[](int64_t index) const { return IndexAt(view_, index); }

  /// A value that may not be negative, or kUnknown.
  int64_t Length(int64_t index) const;
  /// Throws unless it may have `size` values.
  void RequireSize(int64_t size) const;

 private:
  const TensorView& view_;
  std::string_view role_;
  int64_t size_;
};

/// Distinct axes of a shape.
class AxisSet {
 public:
  static AxisSet All() { return AxisSet(~0u); }

  AxisSet() = default;
  /// From Ints, or an IndexList that is known.
  template <class List>
  AxisSet(const Shape& shape, const List& axes) {
    for (int64_t index = 0; index < static_cast<int64_t>(axes.size()); ++index) Insert(shape, axes[index]);
  }

  /// Returns the index of the axis. Throws if the shape has no such axis, or the set has it already.
  int Insert(const Shape& shape, int64_t axis);
  bool contains(int axis) const { return bits_ >> axis & 1; }

 private:
  explicit AxisSet(uint32_t bits) : bits_(bits) {}

  uint32_t bits_ = 0;
};

}  // namespace triga
