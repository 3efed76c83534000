#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/aligned_bytes.h"
#include "ir/dtype.h"
#include "ir/shape.h"

namespace triga {

/// Says that a tensor's integers stand for real numbers: real = scale * (stored - zero_point).
struct Quantization {
  bool per_axis() const { return scales.size() > 1; }
  bool operator==(const Quantization&) const = default;

  std::vector<float> scales;         ///< One for the tensor, or one for each index of `axis`.
  std::vector<int32_t> zero_points;  ///< As many as scales.
  int axis = 0;                      ///< 0 unless per_axis().
};

/// Whether both are null, or both hold equal values.
bool SameQuantization(const Quantization* a, const Quantization* b);

/// A dense, row-major tensor whose memory belongs to someone else. Inputs are never written through `data`.
struct TensorView {
  /// False for an omitted operand.
  explicit operator bool() const { return dtype != DType::kNone; }

  /// Throws kLimit past kMaxTensorBytes. The shape must be known.
  size_t bytes() const;

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }

  template <class T>
  std::span<T> span() const {
    return {as<T>(), static_cast<size_t>(shape.elements())};
  }

  DType dtype = DType::kNone;
  Shape shape;
  void* data = nullptr;  ///< Aligned for `dtype`. Null where the values are not known, as in most shape inference.
  const Quantization* quantization = nullptr;
};

/// "float32[1,3,224,224]"
std::string ToString(const TensorView& view);

/// The stored values of an integer or bool tensor, widened. Throws kInvalidModel for another type.
Ints ToInts(const TensorView& view);

/// The real values of a tensor of any type, quantized or not.
std::vector<float> ToFloats(const TensorView& view);

/// Stores the real values of `from` in `to`, which has as many elements. Either may be float or quantized.
/// Quantizing rounds ties to even and saturates.
void ConvertValues(const TensorView& from, const TensorView& to);

/// A tensor that owns its memory. Moving it leaves the elements where they are.
class Array {
 public:
  Array() = default;
  /// The elements are uninitialised.
  Array(DType dtype, const Shape& shape) { Reset(dtype, shape); }

  static Array Copy(const TensorView& view);

  template <class T>
  static Array Of(const Shape& shape, const std::vector<T>& values) {
    return Copy({kDTypeOf<T>, shape, const_cast<T*>(values.data())});
  }

  /// Takes another type and shape, losing the contents. Allocates only to grow.
  const TensorView& Reset(DType dtype, const Shape& shape);

  const TensorView& view() const { return view_; }
  /// Gives up the memory, trimmed to the tensor's size if Reset left it larger.
  AlignedBytes Release() &&;

 private:
  AlignedBytes memory_;
  TensorView view_;
};

}  // namespace triga
