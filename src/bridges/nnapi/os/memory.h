#pragma once

#include <cstddef>
#include <span>

namespace triga::bridge {

/// A shared mapping of part of a file, a memfd or a dma-buf. The caller may close the descriptor.
class Memory {
 public:
  Memory(size_t size, int protection, int descriptor, size_t offset);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();

  // Both throw unless the bytes lie within the mapping, and it allows that use.
  std::span<std::byte> Readable(size_t offset, size_t size) const;
  std::span<std::byte> Writable(size_t offset, size_t size) const;

 private:
  std::span<std::byte> Slice(size_t offset, size_t size) const;

  std::span<std::byte> bytes_;
  int protection_;
};

}  // namespace triga::bridge
