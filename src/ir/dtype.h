#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "base/text.h"

namespace triga {

/// Element types. Packages and the public headers use these numbers, so they never change.
enum class DType : uint8_t {
  kNone = 0,  ///< The type of an omitted operand.
  kFloat32 = 1,
  kFloat16 = 2,
  kFloat64 = 3,
  kInt8 = 4,
  kUint8 = 5,
  kInt16 = 6,
  kUint16 = 7,
  kInt32 = 8,
  kUint32 = 9,
  kInt64 = 10,
  kUint64 = 11,
  kBool = 12,  ///< One byte, 0 or 1.
};

/// An IEEE binary16 number, for storage. Arithmetic is done in float.
struct Half {
  Half() = default;
  /// Rounds to the nearest, ties to even.
  explicit Half(float value);
  explicit operator float() const;

  uint16_t bits;
};

/// NumPy's name: "float32", "uint8", "bool".
std::string_view ToString(DType dtype);
/// Throws kUnsupported for a name that ToString never gives.
DType ParseDType(std::string_view name);

constexpr size_t SizeOf(DType dtype) {
  constexpr uint8_t kSizes[] = {0, 4, 2, 8, 1, 1, 2, 2, 4, 4, 8, 8, 1};
  return kSizes[static_cast<size_t>(dtype)];
}

constexpr bool IsFloat(DType dtype) { return dtype >= DType::kFloat32 && dtype <= DType::kFloat64; }
constexpr bool IsInteger(DType dtype) { return dtype >= DType::kInt8 && dtype <= DType::kUint64; }

template <class T>
inline constexpr DType kDTypeOf = std::is_same_v<T, float>      ? DType::kFloat32
                                  : std::is_same_v<T, Half>     ? DType::kFloat16
                                  : std::is_same_v<T, double>   ? DType::kFloat64
                                  : std::is_same_v<T, int8_t>   ? DType::kInt8
                                  : std::is_same_v<T, uint8_t>  ? DType::kUint8
                                  : std::is_same_v<T, int16_t>  ? DType::kInt16
                                  : std::is_same_v<T, uint16_t> ? DType::kUint16
                                  : std::is_same_v<T, int32_t>  ? DType::kInt32
                                  : std::is_same_v<T, uint32_t> ? DType::kUint32
                                  : std::is_same_v<T, int64_t>  ? DType::kInt64
                                  : std::is_same_v<T, uint64_t> ? DType::kUint64
                                  : std::is_same_v<T, bool>     ? DType::kBool
                                                                : DType::kNone;

}  // namespace triga
