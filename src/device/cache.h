#pragma once

#include <span>
#include <string>

#include "base/blob.h"

namespace triga {

/// Files that only save time, shared between processes. No call fails: an entry that is damaged is a miss, and one that
/// cannot be written is passed over.
class Cache {
 public:
  /// A cache that keeps nothing.
  Cache() = default;
  /// Keeps at most `capacity` bytes in `folder`, dropping the entries that were used longest ago.
  Cache(std::string folder, size_t capacity) : folder_(std::move(folder)), capacity_(capacity) {}

  /// The one under $XDG_CACHE_HOME/triga.
  static Cache OfUser();

  /// What was stored under `key`, mapped, verified and starting on a page; or no blob.
  Blob Find(std::string_view key) const;

  /// `key` must name everything on which the bytes depend.
  void Store(std::string_view key, std::span<const Blob> pieces) const;

 private:
  std::string folder_;
  size_t capacity_ = 0;
};

}  // namespace triga
