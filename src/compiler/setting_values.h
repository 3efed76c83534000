#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "base/error.h"

// Reads the values of the compiler's settings, which come as text. The caller adds the setting's name to an error.
namespace triga {

/// The index of `word`, as an enum whose values are in the order of `words`.
template <class Enum>
Enum ParseWord(std::string_view word, std::span<const std::string_view> words) {
  const auto found = std::find(words.begin(), words.end(), word);
  if (found == words.end()) InvalidArgument("\"{}\" is not one of {}", word, Join(words));
  return static_cast<Enum>(found - words.begin());
}

inline bool ParseTruth(std::string_view word) {
  constexpr std::string_view kTruths[] = {"false", "true"};
  return ParseWord<bool>(word, kTruths);
}

/// A finite one.
template <class Number>
Number ParseNumber(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) {
    InvalidArgument("\"{}\" is not a number", text);
  }
  return number;
}

template <class Number>
std::vector<Number> ParseNumbers(std::string_view text, char separator = ',') {
  std::vector<Number> numbers;
  for (const std::string_view piece : Split(text, separator)) numbers.push_back(ParseNumber<Number>(Trim(piece)));
  return numbers;
}

}  // namespace triga
