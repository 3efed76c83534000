#include "runtime/slot.h"

#include <algorithm>

#include "base/error.h"
#include "device/shared_buffer.h"

namespace triga {
namespace {

bool IsHeldElsewhere(const std::shared_ptr<Buffer>& buffer) {
  // Counting through a copy orders this after another thread's release, which use_count alone does not.
  return std::shared_ptr<Buffer>(buffer).use_count() > 2 || IsInherited(buffer.get());
}

}  // namespace

Location Slot::Reserve(size_t size) {
  if (borrowed_.data != nullptr) {
    if (size > borrowed_capacity_) {
      InvalidArgument("it needs {} bytes, but the memory given for it has {}", size, borrowed_capacity_);
    }
    return borrowed_;
  }
  if (IsHeldElsewhere(buffer_)) {
    TurnToSpare();
    if (IsHeldElsewhere(buffer_)) buffer_.reset();
  }
  if (!buffer_ || buffer_->size() < size) {
    // Growing by half keeps the allocations few for a tensor that lengthens with every run.
    const size_t grown = buffer_ ? std::min<size_t>(buffer_->size() / 2 * 3, kMaxTensorBytes) : 1;
    buffer_.reset();
    buffer_ = Allocate(std::max(size, grown));
  }
  return {buffer_->data(), buffer_.get()};
}

void Slot::Borrow(Location memory, size_t capacity) {
  borrowed_ = memory;
  borrowed_capacity_ = memory.data != nullptr ? capacity : 0;
}

std::shared_ptr<Buffer> Slot::BufferHolding(const void* data) const {
  for (const auto* buffer : {&buffer_, &spare_}) {
    if (!*buffer) continue;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(data) - reinterpret_cast<uintptr_t>((*buffer)->data());
    if (offset < (*buffer)->size()) return *buffer;
  }
  return nullptr;
}

std::shared_ptr<Buffer> Slot::Allocate(size_t size) const {
  try {
    if (allocator_ != nullptr) return allocator_->driver->Allocate(size);
  } catch (const Error& error) {
    // Every driver takes plain memory, and one that is down will say so when it is asked to run.
    if (error.code() != ErrorCode::kDevice) throw;
  }
  return AllocateHostBuffer(size);
}

}  // namespace triga
