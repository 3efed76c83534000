#include "drivers/cpu/weight_store.h"

#include <algorithm>

#include "base/error.h"
#include "base/rounding.h"

namespace triga::cpu {
namespace {

/// Layers share allocations this large, so that most weights lie in huge pages.
constexpr size_t kChunkBytes = 64 << 20;

[[noreturn]] void RejectSaved() { Fail(ErrorCode::kDevice, "the saved weights were packed for another graph"); }

}  // namespace

const std::byte* WeightStore::KeepBytes(size_t size, FunctionRef<void(std::byte*)> pack) {
  const size_t padded = RoundUp(static_cast<int64_t>(size), kAlignment);
  total_bytes_ += padded;
  if (saved_) {
    if (total_bytes_ > saved_.size()) RejectSaved();
    return saved_.Aligned(kAlignment) + total_bytes_ - padded;
  }
  if (chunks_.empty() || chunks_.back().used + padded > chunks_.back().memory->size()) {
    chunks_.push_back({std::make_shared<AlignedBytes>(std::max(padded, std::min(kChunkBytes, expected_bytes_)))});
  }
  std::byte* bytes = chunks_.back().memory->data() + chunks_.back().used;
  chunks_.back().used += padded;
  pack(bytes);
  std::fill(bytes + size, bytes + padded, std::byte{0});
  return bytes;
}

void WeightStore::Finish() const {
  if (saved_ && total_bytes_ != saved_.size()) RejectSaved();
}

std::vector<Blob> WeightStore::Save() const {
  if (saved_) return {saved_};
  std::vector<Blob> pieces;
  for (const Chunk& chunk : chunks_) pieces.push_back(Blob::Borrow({chunk.memory->data(), chunk.used}, chunk.memory));
  return pieces;
}

}  // namespace triga::cpu
