#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "base/os/shared_memory.h"
#include "device/buffer.h"

namespace triga {

class SharedBuffer;

/// Someone who holds something on a buffer's behalf, such as its mapping in another process.
class BufferObserver {
 public:
  /// The buffer is about to be destroyed. Must not throw.
  virtual void Forget(const SharedBuffer& buffer) = 0;

 protected:
  ~BufferObserver() = default;
};

/// A memfd or dma-buf, mapped. It reaches an isolated driver as a descriptor, once, and is never copied on the way.
class SharedBuffer final : public Buffer {
 public:
  /// The first `size` bytes of `file`. A memfd is sealed against shrinking. Throws kInvalidArgument if it is too short
  /// or could still shrink.
  SharedBuffer(os::Descriptor file, size_t size);
  ~SharedBuffer() override;

  std::byte* data() const override { return mapping_.data(); }
  size_t size() const override { return mapping_.size(); }
  int descriptor() const override { return file_.get(); }

  /// The same bytes at an address through which they cannot be written.
  const std::byte* ReadOnlyData() const;

  /// Whether this process was forked from the one that made the buffer.
  bool inherited() const;

  void AddObserver(std::weak_ptr<BufferObserver> observer) const;

 private:
  os::Descriptor file_;
  os::Mapping mapping_;
  int process_;
  mutable std::mutex mutex_;
  mutable std::optional<os::Mapping> read_only_;
  mutable std::vector<std::weak_ptr<BufferObserver>> observers_;
};

/// Unlike the heap, shared memory is not copied by a fork, so a child must not work in what its parent allocated.
bool IsInherited(const Buffer* buffer);

/// `size` zeros in a new memfd. Throws kLimit past kMaxTensorBytes.
std::shared_ptr<SharedBuffer> AllocateSharedBuffer(size_t size);

/// The first `size` bytes of a caller's memfd or dma-buf, which must be open for writing. The caller keeps
/// `descriptor` and may close it at once.
std::shared_ptr<SharedBuffer> ImportSharedBuffer(int descriptor, size_t size);

}  // namespace triga
