#pragma once

#include <fmt/core.h>

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace triga {

/// "a, b, c" from any range of values that {fmt} can print.
template <class Range>
std::string Join(const Range& values, std::string_view separator = ", ") {
  std::string text;
  bool first = true;
  for (const auto& value : values) {
    text += fmt::format("{}{}", first ? "" : separator, value);
    first = false;
  }
  return text;
}

/// The pieces of `text` between separators, empty ones included.
std::vector<std::string_view> Split(std::string_view text, char separator);

/// `text` without the ASCII white space at its ends.
std::string_view Trim(std::string_view text);

template <class T>
concept HasToString = requires(const T& value) {
  { ToString(value) } -> std::convertible_to<std::string_view>;
};

}  // namespace triga

/// Whatever has a ToString can stand in a message.
template <triga::HasToString T>
struct fmt::formatter<T> : fmt::formatter<fmt::string_view> {
  auto format(const T& value, format_context& context) const {
    return formatter<string_view>::format(std::string(ToString(value)), context);
  }
};
