#pragma once

#include <algorithm>

#include "base/blob.h"
#include "base/function_ref.h"
#include "base/hash.h"

namespace triga::package {

/// Part of the format, since checksums depend on it.
inline constexpr size_t kPieceBytes = size_t{1} << 21;

/// Visits `data` a piece at a time, and evicts each afterwards. So an embedding table of which a run reads a few rows
/// is never resident all at once.
inline void ForEachPiece(const Blob& data, FunctionRef<void(Bytes)> visit) {
  for (size_t offset = 0; offset < data.size(); offset += kPieceBytes) {
    const Blob piece = data.Slice(offset, std::min(kPieceBytes, data.size() - offset));
    visit(piece.bytes());
    piece.Evict();
  }
}

/// Each piece is hashed with the hash of the one before as its seed.
inline uint64_t SegmentChecksum(const Blob& data) {
  uint64_t checksum = 0;
  ForEachPiece(data, [&](Bytes piece) { checksum = Hash(piece, checksum); });
  return checksum;
}

}  // namespace triga::package
