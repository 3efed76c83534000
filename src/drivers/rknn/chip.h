#pragma once

#include <cstdint>
#include <string_view>

namespace triga::rknn {

/// What differs among the NPUs, and cannot be asked of the library.
struct Chip {
  std::string_view name;
  int cores;
  int64_t most_depth;  ///< The longest K of a product whose native B is in one piece.
};

/// One for each of kChips.
inline constexpr Chip kChipTraits[] = {{"rk3562", 1, 8192}, {"rk3566", 1, 8192}, {"rk3568", 1, 8192},
                                       {"rk3576", 2, 4096}, {"rk3588", 3, 8192}, {"rv1126b", 1, 4096}};

inline constexpr int kMostCores = 3;

}  // namespace triga::rknn
