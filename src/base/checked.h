#pragma once

#include <cstdint>

#include "base/error.h"

namespace triga {

/// Arithmetic on sizes that come from a model or a caller. Overflow throws kLimit.
inline int64_t CheckedAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) Fail(ErrorCode::kLimit, "the size {} + {} overflows", a, b);
  return sum;
}

inline int64_t CheckedMultiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) Fail(ErrorCode::kLimit, "the size {} x {} overflows", a, b);
  return product;
}

}  // namespace triga
