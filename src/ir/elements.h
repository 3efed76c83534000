#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <span>
#include <vector>

#include "ir/tensor.h"

// Reads and writes stored elements of any type as one of four *compute types*: float, double, int64_t and uint64_t.
// A loop is therefore compiled at most four times, however many types there are. Quantization is ignored here.
namespace triga {

/// How many elements a loop converts at a time, on its stack.
inline constexpr int64_t kChunk = 256;

/// Calls visit(T{}) with the compute type that holds every value of `dtype`.
template <class Visit>
void VisitComputeType(DType dtype, const Visit& visit) {
  if (dtype == DType::kFloat64) return visit(double{});
  if (IsFloat(dtype)) return visit(float{});
  if (dtype == DType::kUint64) return visit(uint64_t{});
  return visit(int64_t{});
}

/// As Cast defines it: floats become integers by truncation, saturating, and NaN becomes 0; integers wrap.
template <class To, class From>
To CastValue(From value) {
  if constexpr (std::is_same_v<To, Half>) {
    return Half(static_cast<float>(value));
  } else if constexpr (std::is_same_v<From, Half>) {
    return CastValue<To>(static_cast<float>(value));
  } else {
    if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
      using Limits = std::numeric_limits<To>;
      if (std::isnan(value)) return 0;
      if (value <= static_cast<From>(Limits::min())) return Limits::min();
      if (value >= static_cast<From>(Limits::max())) return Limits::max();
    }
    return static_cast<To>(value);
  }
}

/// Evenly spaced elements of a tensor.
struct Stretch {
  int64_t offset = 0;
  int64_t length = 1;
  int64_t stride = 1;
};

/// The elements of `stretch`, side by side: in place if they already are, otherwise converted into `buffer`.
template <class T>
const T* Load(const TensorView& view, Stretch stretch, T* buffer);

/// Writes `values` to the elements from `offset` on.
template <class T>
void Store(std::span<const T> values, const TensorView& view, int64_t offset);

template <class T>
T LoadOne(const TensorView& view, int64_t index = 0) {
  T buffer{};
  return *Load(view, {index}, &buffer);
}

/// Casts each element of `from` to the type of `to`, which has as many.
void CastElements(const TensorView& from, const TensorView& to);

/// All elements of an operand as T, copied only if they are stored as another type. Empty for an omitted operand.
template <class T>
class ReadAs {
 public:
  explicit ReadAs(const TensorView& view) {
    if (!view) return;
    if (view.dtype != kDTypeOf<T>) copy_.resize(view.shape.elements());
    data_ = Load(view, {0, view.shape.elements()}, copy_.data());
  }
  ReadAs(const ReadAs&) = delete;

  const T* data() const { return data_; }
  T operator[](int64_t index) const { return data_[index]; }

 private:
  std::vector<T> copy_;
  const T* data_ = nullptr;
};

/// All elements of a result as T. Those of another type are stored when this is destroyed.
template <class T>
class WriteAs {
 public:
  explicit WriteAs(const TensorView& view)
      : view_(view), copy_(view.dtype == kDTypeOf<T> ? 0 : view.shape.elements()) {}
  WriteAs(const WriteAs&) = delete;
  ~WriteAs() { Store<T>(copy_, view_, 0); }

  T* data() { return copy_.empty() ? view_.as<T>() : copy_.data(); }
  T& operator[](int64_t index) { return data()[index]; }

 private:
  const TensorView& view_;
  std::vector<T> copy_;
};

struct IntegerRange {
  int64_t lowest;
  int64_t highest;
};

/// The values of an integer or bool type. Those of uint64 are cut short at the largest int64.
IntegerRange RangeOf(DType dtype);

/// memcpy that is quick for a single element, and accepts null pointers with a size of 0.
inline void CopyBytes(void* to, const void* from, size_t size) {
  if (size == 4) {
    std::memcpy(to, from, 4);
  } else if (size == 8) {
    std::memcpy(to, from, 8);
  } else if (size == 1) {
    std::memcpy(to, from, 1);
  } else if (size != 0) {
    std::memcpy(to, from, size);
  }
}

/// Copies the bytes of `from` to `to`, unless they are the same memory.
inline void CopyElements(const TensorView& from, const TensorView& to) {
  if (from.data != to.data) CopyBytes(to.data, from.data, to.bytes());
}

/// A strict weak order in which NaN is larger than any number.
template <class T>
bool OrderedBefore(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(b)) return !std::isnan(a);
  }
  return a < b;
}

}  // namespace triga
