#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace triga::passes {

/// The length of an axis, as a number times some of the lengths that only a run will tell: 12 x batch x tokens.
/// Lengths that compare equal are equal in every run; those that do not may still turn out so.
struct Length {
  bool known() const { return symbols.empty(); }
  bool Is(int64_t value) const { return known() && factor == value; }
  bool operator==(const Length&) const = default;

  int64_t factor = 1;
  std::vector<int32_t> symbols;  ///< Sorted.
};

/// Nothing stands for a number that has no such form, and passes through both.
std::optional<Length> Product(const std::optional<Length>& a, const std::optional<Length>& b);
/// Nothing unless `b` divides `a` whatever the symbols are.
std::optional<Length> Quotient(const std::optional<Length>& a, const std::optional<Length>& b);

}  // namespace triga::passes
