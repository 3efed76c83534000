#include "bridges/nnapi/os/memory.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "bridges/nnapi/result.h"

namespace triga::bridge {

Memory::Memory(size_t size, int protection, int descriptor, size_t offset) : protection_(protection) {
  struct stat status{};
  RequireData(fstat(descriptor, &status) == 0, "the descriptor is not open");
  // Touching a page past a file's end would kill the process.
  const auto length = static_cast<size_t>(status.st_size);
  RequireData(!S_ISREG(status.st_mode) || (offset <= length && size <= length - offset),
              "the file is shorter than the offset and the size");
  void* address = mmap(nullptr, size, protection, MAP_SHARED, descriptor, static_cast<off_t>(offset));
  if (address == MAP_FAILED) {
    throw Misuse(Result::kUnmappable, std::string("the descriptor cannot be mapped: ") + std::strerror(errno));
  }
  bytes_ = {static_cast<std::byte*>(address), size};
}

Memory::~Memory() { munmap(bytes_.data(), bytes_.size()); }

std::span<std::byte> Memory::Readable(size_t offset, size_t size) const {
  RequireData((protection_ & PROT_READ) != 0, "the memory was created without PROT_READ");
  return Slice(offset, size);
}

std::span<std::byte> Memory::Writable(size_t offset, size_t size) const {
  RequireData((protection_ & PROT_WRITE) != 0, "the memory was created without PROT_WRITE");
  return Slice(offset, size);
}

std::span<std::byte> Memory::Slice(size_t offset, size_t size) const {
  RequireData(offset <= bytes_.size() && size <= bytes_.size() - offset, "the offset and length pass the memory's end");
  return bytes_.subspan(offset, size);
}

}  // namespace triga::bridge
