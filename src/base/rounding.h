#pragma once

#include <cstdint>

namespace triga {

// Both are for non-negative values and positive steps.
constexpr int64_t CeilDiv(int64_t value, int64_t step) { return (value + step - 1) / step; }
constexpr int64_t RoundUp(int64_t value, int64_t step) { return CeilDiv(value, step) * step; }

}  // namespace triga
