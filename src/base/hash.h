#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace triga {

/// XXH3, 64 bits: it finds damage and names cache entries, but does not resist forgery. Packages store it.
uint64_t Hash(std::span<const std::byte> bytes, uint64_t seed = 0);

inline uint64_t Hash(std::string_view text, uint64_t seed = 0) { return Hash(std::as_bytes(std::span(text)), seed); }

}  // namespace triga
