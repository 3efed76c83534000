#pragma once

#include <cstdint>
#include <string_view>

#include "base/text.h"

/// Declares an enum whose values print, and are stored, under their own names: kHardSwish is "HardSwish".
/// Packages and vendors' drivers see those names, so a released name never changes.
#define TRIGA_NAMED_ENUM(Name, ...)          \
  enum class Name : uint8_t { __VA_ARGS__ }; \
  constexpr std::string_view EnumeratorList(Name) { return #__VA_ARGS__; }

namespace triga {

template <class T>
concept NamedEnum = requires(T value) { EnumeratorList(value); };

std::string_view EnumeratorName(std::string_view list, size_t index);
size_t EnumeratorIndex(std::string_view list, std::string_view name);

template <NamedEnum Enum>
std::string_view ToString(Enum value) {
  return EnumeratorName(EnumeratorList(value), static_cast<size_t>(value));
}

/// The value of that name. Throws kUnsupported if there is none.
template <NamedEnum Enum>
Enum ParseEnum(std::string_view name) {
  return static_cast<Enum>(EnumeratorIndex(EnumeratorList(Enum{}), name));
}

}  // namespace triga
