#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace triga {

uint64_t Hash(std::span<const std::byte> bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace triga
