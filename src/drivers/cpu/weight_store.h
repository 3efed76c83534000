#pragma once

#include <memory>
#include <vector>

#include "base/blob.h"
#include "base/function_ref.h"

namespace triga::cpu {

/// A region's packed weights. Lowering asks for them in the same order every time, so a saved copy needs no index.
class WeightStore {
 public:
  /// With `saved`, hands out its bytes and never packs. `expected_bytes` only sizes the allocations.
  WeightStore(Blob saved, size_t expected_bytes) : saved_(std::move(saved)), expected_bytes_(expected_bytes) {}

  /// `count` values on a cache line, all of which `pack` must write. Read the model's constants only inside it.
  template <class T>
  const T* Keep(int64_t count, FunctionRef<void(T*)> pack) {
    return reinterpret_cast<const T*>(
        KeepBytes(count * sizeof(T), [&](std::byte* bytes) { pack(reinterpret_cast<T*>(bytes)); }));
  }

  /// Throws kDevice unless the saved copy, if any, was used up exactly.
  void Finish() const;

  std::vector<Blob> Save() const;

 private:
  struct Chunk {
    std::shared_ptr<AlignedBytes> memory;
    size_t used = 0;
  };

  const std::byte* KeepBytes(size_t size, FunctionRef<void(std::byte*)> pack);

  Blob saved_;
  size_t expected_bytes_;
  size_t total_bytes_ = 0;
  std::vector<Chunk> chunks_;
};

}  // namespace triga::cpu
