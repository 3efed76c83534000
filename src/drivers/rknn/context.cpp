#include "drivers/rknn/context.h"

#include "base/error.h"

namespace triga::rknn {
namespace {

/// The library's offsets are signed 32-bit numbers.
constexpr size_t kLargestMemory = INT32_MAX;

}  // namespace

View Views::Find(const Context& context, const Piece& piece) {
  if (piece.offset + piece.bytes > kLargestMemory) return {};
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = views_.try_emplace({&context, piece.memory, piece.offset, piece.bytes});
  if (is_new) {
    entry->second = {library_.Change(&abi::Functions::create_mem_from_fd, context.handle(), piece.memory->descriptor(),
                                     piece.memory->data(), piece.bytes, piece.offset),
                     ++serial_};
  }
  return entry->second;
}

void Views::Forget(const void* owner) {
  const std::lock_guard lock(mutex_);
  std::erase_if(views_, [&](const auto& entry) {
    const auto& [context, memory, offset, bytes] = entry.first;
    if (context != owner && memory != owner) return false;
    if (entry.second.memory) library_.Change(&abi::Functions::destroy_mem, context->handle(), entry.second.memory);
    return true;
  });
}

Context::~Context() {
  views_.Forget(this);
  library().Change(destroy_, handle_);
}

View Context::Reach(const Piece& piece) const {
  const View view = views_.Find(*this, piece);
  if (view.memory == nullptr) Fail(ErrorCode::kDevice, "librknnrt.so could not map {} bytes for the NPU", piece.bytes);
  return view;
}

void Context::Sync(const View& view, abi::Sync direction) const {
  Call("flush the caches", &abi::Functions::mem_sync, view.memory, direction);
}

Memory::Memory(const Context& context, size_t bytes) : views_(context.views()), allocator_(&context), bytes_(bytes) {
  if (bytes > kLargestMemory) Fail(ErrorCode::kDevice, "the NPU takes buffers of up to 2 GB, not {} bytes", bytes);
  allocation_ = context.library().Change(&abi::Functions::create_mem, context.handle(), bytes);
  if (allocation_ == nullptr) {
    Fail(ErrorCode::kDevice,
         "librknnrt.so could not allocate {} bytes; each buffer takes a descriptor, so if memory is free, raise "
         "`ulimit -n`",
         bytes);
  }
  descriptor_ = allocation_->descriptor;
  data_ = static_cast<std::byte*>(allocation_->address);
}

Memory::~Memory() {
  views_.Forget(this);
  if (allocation_) views_.library().Change(&abi::Functions::destroy_mem, allocator_->handle(), allocation_);
}

}  // namespace triga::rknn
