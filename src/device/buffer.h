#pragma once

#include <cstddef>
#include <memory>

namespace triga {

/// Memory that the CPU can read and write and that a device or another process may share. It starts on a cache line.
class Buffer {
 public:
  virtual ~Buffer() = default;

  virtual std::byte* data() const = 0;
  virtual size_t size() const = 0;
  /// The memfd or dma-buf behind it, or -1.
  virtual int descriptor() const { return -1; }
};

std::shared_ptr<Buffer> AllocateHostBuffer(size_t size);

}  // namespace triga
