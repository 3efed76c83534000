#pragma once

#include <cstddef>
#include <span>
#include <utility>

namespace triga {

/// A cache line, and the widest vector.
inline constexpr size_t kAlignment = 64;

/// Owned, uninitialised heap memory that starts on a cache line.
class AlignedBytes {
 public:
  AlignedBytes() = default;
  /// Throws kLimit past kMaxTensorBytes or when memory runs out. The data is never null, even for size 0.
  explicit AlignedBytes(size_t size);
  AlignedBytes(AlignedBytes&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}
  AlignedBytes& operator=(AlignedBytes&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~AlignedBytes();

  /// Grows to at least `size` bytes, losing the contents if it must. Steady callers stop allocating.
  void Reserve(size_t size);

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }
  std::span<std::byte> span() const { return {data_, size_}; }

 private:
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace triga
