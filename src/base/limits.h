#pragma once

#include <cstdint>

namespace triga {

/// The most axes that a tensor may have.
inline constexpr int kMaxRank = 12;

/// The most bytes in one tensor, or in any one allocation.
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 36;

/// The deepest nesting of control flow and functions.
inline constexpr int kMaxNesting = 64;

}  // namespace triga
