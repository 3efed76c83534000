#include "passes/length.h"

#include <algorithm>
#include <iterator>

#include "base/limits.h"

namespace triga::passes {

std::optional<Length> Product(const std::optional<Length>& a, const std::optional<Length>& b) {
  Length product;
  if (!a || !b || a->symbols.size() + b->symbols.size() > kMaxRank) return {};
  if (__builtin_mul_overflow(a->factor, b->factor, &product.factor)) return {};
  if (product.factor == 0) return product;
  std::merge(a->symbols.begin(), a->symbols.end(), b->symbols.begin(), b->symbols.end(),
             std::back_inserter(product.symbols));
  return product;
}

std::optional<Length> Quotient(const std::optional<Length>& a, const std::optional<Length>& b) {
  if (!a || !b || b->factor <= 0 || a->factor % b->factor != 0) return {};
  Length quotient{a->factor / b->factor};
  std::set_difference(a->symbols.begin(), a->symbols.end(), b->symbols.begin(), b->symbols.end(),
                      std::back_inserter(quotient.symbols));
  if (quotient.symbols.size() + b->symbols.size() != a->symbols.size()) return {};
  return quotient;
}

}  // namespace triga::passes
