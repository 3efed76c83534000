#pragma once

#include <memory>

#include "runtime/device.h"

namespace triga {

/// The memory of one tensor at a time.
///
/// It never writes to a buffer that someone else holds, but turns to its spare. That is all there is to keeping an
/// output, and to state that is double-buffered: whoever needs the old value holds its buffer.
class Slot {
 public:
  /// Without a device the memory is the heap's.
  explicit Slot(const Device* allocator) : allocator_(allocator) {}

  /// Room for `size` bytes, whose contents are undefined. Throws kInvalidArgument if the caller's memory is too small.
  Location Reserve(size_t size);

  /// Has Reserve give the caller's memory or, if that has no data, the slot's own again.
  void Borrow(Location memory, size_t capacity);
  std::span<std::byte> borrowed() const { return {borrowed_.data, borrowed_capacity_}; }

  /// Leaves what Reserve last gave untouched until the next call of this.
  void TurnToSpare() { buffer_.swap(spare_); }

  /// The slot's own buffer in which `data` lies, or null.
  std::shared_ptr<Buffer> BufferHolding(const void* data) const;

  size_t owned_bytes() const { return (buffer_ ? buffer_->size() : 0) + (spare_ ? spare_->size() : 0); }

 private:
  std::shared_ptr<Buffer> Allocate(size_t size) const;

  const Device* allocator_;
  std::shared_ptr<Buffer> buffer_;
  std::shared_ptr<Buffer> spare_;
  Location borrowed_;
  size_t borrowed_capacity_ = 0;
};

}  // namespace triga
