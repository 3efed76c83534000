#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>

#include "base/aligned_bytes.h"

namespace triga {

using Bytes = std::span<const std::byte>;

/// Immutable, shared bytes: owned, part of a mapped file, or not yet loaded. Copying a Blob copies no bytes.
/// Safe to use from several threads.
class Blob {
 public:
  /// No bytes at all, which differs from an empty array: this one converts to false.
  Blob() = default;
  explicit Blob(AlignedBytes owned);

  static Blob Copy(Bytes bytes);
  /// Bytes that stay valid as long as `owner` lives.
  static Blob Borrow(Bytes bytes, std::shared_ptr<const void> owner);
  /// Like Borrow, for a read-only file mapping, whose pages Evict may drop.
  static Blob Mapped(Bytes bytes, std::shared_ptr<const void> owner);
  /// `load` runs when the bytes are first read, so unread weights are never verified or computed. It may throw.
  static Blob Lazy(size_t size, std::function<Blob()> load);

  explicit operator bool() const { return state_ != nullptr; }
  size_t size() const;

  /// The bytes in place, at any alignment. For code that copies or hashes them.
  Bytes bytes() const;
  /// The bytes at an address that is a multiple of `alignment`. Misplaced ones are copied once, and the copy is kept.
  const std::byte* Aligned(size_t alignment) const;

  /// A part of these bytes that keeps them alive. Throws kInvalidModel if it does not lie within them.
  Blob Slice(size_t offset, size_t size) const;

  /// Says that the bytes will not be needed soon: mapped pages leave this process's resident set. They stay readable.
  void Evict() const;

 private:
  struct State;
  explicit Blob(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace triga
