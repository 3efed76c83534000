#pragma once

#include <span>

#include "base/blob.h"
#include "base/os/descriptor.h"

// Memory that two processes map. Touching a page past the end of a file kills the process, so nothing here maps a file
// that its other holders could shorten.
namespace triga::os {

enum class Access : uint8_t { kRead, kReadWrite };

/// A shared mapping of the start of a file. The data is never null, even for size 0.
class Mapping {
 public:
  Mapping(const Descriptor& file, size_t size, Access access);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  std::byte* data_;
  size_t size_;
};

/// A memfd of `size` zeros.
Descriptor CreateMemoryFile(size_t size);

/// The size of a dma-buf, or of a memfd, which is first sealed against shrinking.
/// Throws kInvalidArgument for any other file.
size_t PinSize(const Descriptor& file);

/// Another descriptor for the same file. Throws kInvalidArgument if `descriptor` is not open.
Descriptor Duplicate(int descriptor);

/// Writes a memfd that nobody can change afterwards.
class FrozenFileWriter {
 public:
  FrozenFileWriter();

  /// Puts `bytes` at the next multiple of `alignment`, and returns that offset.
  size_t Append(Bytes bytes, size_t alignment = 1);
  Descriptor Freeze() &&;

 private:
  Descriptor file_;
  size_t size_ = 0;
};

/// The bytes of a file from FrozenFileWriter. Throws kInvalidArgument for one that could still change.
Blob MapFrozenFile(const Descriptor& file);

}  // namespace triga::os
