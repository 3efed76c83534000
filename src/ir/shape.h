#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/text.h"

namespace triga {

using Ints = std::vector<int64_t>;

/// The length of an axis that is known only once the inputs are.
inline constexpr int64_t kUnknown = -1;

/// A tensor's axis lengths, held inline. In a graph, lengths or even the rank may be unknown; in a run, never.
class Shape {
 public:
  /// A scalar.
  Shape() = default;
  /// Both throw kLimit past kMaxRank.
  Shape(std::initializer_list<int64_t> lengths) : Shape(std::span(lengths.begin(), lengths.size())) {}
  explicit Shape(std::span<const int64_t> lengths);

  static Shape Unranked();
  static Shape Filled(int64_t rank, int64_t length);

  bool ranked() const { return ranked_; }
  /// 0 when unranked.
  int rank() const { return rank_; }
  /// Whether the rank and every length are known.
  bool known() const;

  /// The product of the lengths, or kUnknown. Throws kLimit on overflow.
  int64_t elements() const;
  /// The same over the axes from `begin` up to `end`.
  int64_t Product(int begin, int end) const;

  int64_t& operator[](size_t axis) { return lengths_[axis]; }
  int64_t operator[](size_t axis) const { return lengths_[axis]; }
  int64_t& back() { return lengths_[rank_ - 1]; }
  int64_t back() const { return lengths_[rank_ - 1]; }
  const int64_t* begin() const { return lengths_; }
  const int64_t* end() const { return lengths_ + rank_; }
  void push_back(int64_t length);

  /// The index of `axis`, which counts from the end if negative. Throws kInvalidModel if there is no such axis.
  int Axis(int64_t axis) const;

  friend bool operator==(const Shape& a, const Shape& b);

 private:
  int64_t lengths_[kMaxRank] = {};
  int rank_ = 0;
  bool ranked_ = true;
};

/// "[1,?,3]", or "[...]" when unranked.
std::string ToString(const Shape& shape);

/// For each axis of a known shape, the distance in elements between neighbours, the last axis being contiguous.
Shape DenseStrides(const Shape& shape);

/// NumPy's broadcasting, on shapes that may be partly unknown. Throws kInvalidModel if they cannot agree.
Shape Broadcast(const Shape& a, const Shape& b);

/// The strides with which a dense tensor of shape `from` is read as if broadcast to `to`: 0 on repeated axes.
Shape BroadcastStrides(const Shape& from, const Shape& to);

}  // namespace triga
