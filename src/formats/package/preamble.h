#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/hash.h"

namespace triga::package {

static_assert(std::endian::native == std::endian::little, "packages are read in place, and are little-endian");

/// Segments and the header start on multiples of this.
inline constexpr int64_t kPageBytes = 4096;

/// The first byte is no ASCII and the last two are a line ending, so a transfer that treats the file as text shows.
inline constexpr std::array<char, 8> kMagic = {'\x89', 'T', 'R', 'I', 'G', 'A', '\r', '\n'};

/// The first bytes of a package. Every later format keeps the first two fields.
struct Preamble {
  uint64_t Checksum() const { return Hash(std::as_bytes(std::span(this, 1)).first(offsetof(Preamble, checksum))); }

  std::array<char, 8> magic = kMagic;
  uint32_t format_version = 0;
  uint32_t header_size = 0;
  uint64_t header_offset = 0;  ///< The header ends the file.
  uint64_t header_checksum = 0;
  uint64_t checksum = 0;  ///< Of the fields above.
};

}  // namespace triga::package
