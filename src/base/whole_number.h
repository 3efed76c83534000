#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace triga {

/// Nothing unless all of `text` is one number that an Integer can hold.
template <class Integer>
std::optional<Integer> WholeNumber(std::string_view text, int base = 10) {
  Integer number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace triga
