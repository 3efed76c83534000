#pragma once

#include <array>
#include <charconv>
#include <string_view>

namespace triga::rknn {

/// The numbers of one of Rockchip's versions, which compare in order.
using Release = std::array<int, 3>;

/// Those at the start of a text such as "2.3.2 (429f97ae6b@2025-04-09)" or "2.0.0b0". Any that are missing are 0.
inline Release ParseRelease(std::string_view text) {
  Release release{};
  const char* next = text.data();
  const char* const end = next + text.size();
  for (int& number : release) {
    next = std::from_chars(next, end, number).ptr;
    if (next == end || *next++ != '.') break;
  }
  return release;
}

}  // namespace triga::rknn
