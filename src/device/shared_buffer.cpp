#include "device/shared_buffer.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/os/process.h"

namespace triga {
namespace {

size_t WithinLimit(size_t size) {
  if (size > kMaxTensorBytes) {
    Fail(ErrorCode::kLimit, "a buffer of {} bytes is past the limit of {}", size, kMaxTensorBytes);
  }
  return size;
}

size_t WithinFile(const os::Descriptor& file, size_t size) {
  const size_t held = os::PinSize(file);
  if (size > held) InvalidArgument("the descriptor holds {} bytes, not the {} asked for", held, size);
  return WithinLimit(size);
}

}  // namespace

SharedBuffer::SharedBuffer(os::Descriptor file, size_t size)
    : file_(std::move(file)),
      mapping_(file_, WithinFile(file_, size), os::Access::kReadWrite),
      process_(os::ProcessId()) {}

SharedBuffer::~SharedBuffer() {
  for (const auto& weak : observers_) {
    if (const auto observer = weak.lock()) observer->Forget(*this);
  }
}

const std::byte* SharedBuffer::ReadOnlyData() const {
  const std::lock_guard lock(mutex_);
  if (!read_only_) read_only_.emplace(file_, size(), os::Access::kRead);
  return read_only_->data();
}

bool SharedBuffer::inherited() const { return process_ != os::ProcessId(); }

void SharedBuffer::AddObserver(std::weak_ptr<BufferObserver> observer) const {
  const std::lock_guard lock(mutex_);
  std::erase_if(observers_, [](const auto& weak) { return weak.expired(); });
  observers_.push_back(std::move(observer));
}

bool IsInherited(const Buffer* buffer) {
  const auto* shared =
      buffer != nullptr && buffer->descriptor() >= 0 ? dynamic_cast<const SharedBuffer*>(buffer) : nullptr;
  return shared != nullptr && shared->inherited();
}

std::shared_ptr<SharedBuffer> AllocateSharedBuffer(size_t size) {
  return std::make_shared<SharedBuffer>(os::CreateMemoryFile(WithinLimit(size)), size);
}

std::shared_ptr<SharedBuffer> ImportSharedBuffer(int descriptor, size_t size) {
  return std::make_shared<SharedBuffer>(os::Duplicate(descriptor), size);
}

}  // namespace triga
