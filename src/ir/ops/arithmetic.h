#pragma once

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "base/error.h"

// Arithmetic on the compute types that is defined for every pair of operands: integers wrap around, and NaN is kept.
namespace triga {

/// The type in which sums and products of T wrap around.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

template <class T>
T Add(T a, T b) {
  return static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b);
}

template <class T>
T Subtract(T a, T b) {
  return static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b);
}

template <class T>
T Multiply(T a, T b) {
  return static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b);
}

template <class T>
T Divide(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) InvalidArgument("integer division by zero");
    if (std::is_signed_v<T> && b == static_cast<T>(-1)) return Subtract(T{0}, a);
  }
  return a / b;
}

/// With the sign of a.
template <class T>
T Remainder(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return Subtract(a, Multiply(Divide(a, b), b));
  } else {
    return std::fmod(a, b);
  }
}

/// With the sign of b.
template <class T>
T Modulo(T a, T b) {
  const T remainder = Remainder(a, b);
  return remainder != 0 && (remainder > 0) != (b > 0) ? remainder + b : remainder;
}

template <class T>
T Power(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    if constexpr (std::is_signed_v<T>) {
      if (exponent < 0 && base != 1 && base != -1) return Divide(T{1}, base);
    }
    T result = 1;
    for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1, base = Multiply(base, base)) {
      if (bits & 1) result = Multiply(result, base);
    }
    return result;
  } else {
    return std::pow(base, exponent);
  }
}

template <class T>
bool IsNan(T value) {
  if constexpr (std::is_floating_point_v<T>) return std::isnan(value);
  return false;
}

template <class T>
T Minimum(T a, T b) {
  return b < a || IsNan(b) ? b : a;
}

template <class T>
T Maximum(T a, T b) {
  return b > a || IsNan(b) ? b : a;
}

}  // namespace triga
