#pragma once

#include <string>
#include <string_view>

namespace triga {

/// `text` with its ASCII capitals made small, whatever the locale.
inline std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

}  // namespace triga
