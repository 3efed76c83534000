#include "base/aligned_bytes.h"

#include <new>

#include "base/error.h"
#include "base/limits.h"
#include "base/os/pages.h"

namespace triga {

AlignedBytes::AlignedBytes(size_t size) : size_(size) {
  if (size > kMaxTensorBytes) {
    Fail(ErrorCode::kLimit, "{} bytes are needed at once, and the limit is {}", size, kMaxTensorBytes);
  }
  data_ = static_cast<std::byte*>(::operator new(size, std::align_val_t{kAlignment}, std::nothrow));
  if (data_ == nullptr) Fail(ErrorCode::kLimit, "out of memory: cannot allocate {} bytes", size);
  os::PreferHugePages(span());
}

AlignedBytes::~AlignedBytes() { ::operator delete(data_, std::align_val_t{kAlignment}); }

void AlignedBytes::Reserve(size_t size) {
  if (size <= size_ && data_ != nullptr) return;
  *this = AlignedBytes();
  *this = AlignedBytes(size);
}

}  // namespace triga
