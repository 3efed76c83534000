#include "base/os/shared_memory.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"
#include "base/rounding.h"

namespace triga::os {
namespace {

bool HasSeal(const Descriptor& file, int seal) {
  const int seals = fcntl(file.get(), F_GET_SEALS);
  return seals >= 0 && (seals & seal) != 0;
}

void Resize(const Descriptor& file, size_t size) {
  if (ftruncate(file.get(), static_cast<off_t>(size)) != 0) FailWithErrno("allocate", "shared memory");
}

}  // namespace

Mapping::Mapping(const Descriptor& file, size_t size, Access access) : size_(size) {
  const int protection = access == Access::kRead ? PROT_READ : PROT_READ | PROT_WRITE;
  // Before Linux 6.7 a file that is sealed against writing can only be mapped privately.
  const int sharing = access == Access::kRead && HasSeal(file, F_SEAL_WRITE) ? MAP_PRIVATE : MAP_SHARED;
  void* address = mmap(nullptr, std::max<size_t>(size, 1), protection, sharing, file.get(), 0);
  if (address == MAP_FAILED) FailWithErrno("map", access == Access::kRead ? "shared memory" : "memory for writing");
  data_ = static_cast<std::byte*>(address);
}

Mapping::~Mapping() { munmap(data_, std::max<size_t>(size_, 1)); }

Descriptor CreateMemoryFile(size_t size) {
  Descriptor file(memfd_create("triga", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file) FailWithErrno("allocate", "shared memory");
  Resize(file, size);
  return file;
}

size_t PinSize(const Descriptor& file) {
  struct statfs system{};
  if (fstatfs(file.get(), &system) != 0) FailWithErrno("examine", "a descriptor");
  if (system.f_type == DMA_BUF_MAGIC) return std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0);

  const bool pinned = system.f_type == TMPFS_MAGIC &&
                      (HasSeal(file, F_SEAL_SHRINK) || fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK) == 0);
  if (!pinned) {
    InvalidArgument("the descriptor's memory could shrink while in use; pass a dma-buf, or a memfd made with {}",
                    "MFD_ALLOW_SEALING");
  }
  struct stat status{};
  if (fstat(file.get(), &status) != 0) FailWithErrno("examine", "a descriptor");
  return status.st_size;
}

Descriptor Duplicate(int descriptor) {
  Descriptor copy(fcntl(descriptor, F_DUPFD_CLOEXEC, 3));
  if (!copy && errno == EBADF) InvalidArgument("{} is not an open descriptor", descriptor);
  if (!copy) FailWithErrno("duplicate", "a descriptor");
  return copy;
}

FrozenFileWriter::FrozenFileWriter() : file_(CreateMemoryFile(0)) {}

size_t FrozenFileWriter::Append(Bytes bytes, size_t alignment) {
  const size_t offset = RoundUp(size_, alignment);
  for (size_ = offset; !bytes.empty();) {
    const ssize_t written = pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(size_));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) FailWithErrno("fill", "shared memory");
    bytes = bytes.subspan(written);
    size_ += written;
  }
  return offset;
}

Descriptor FrozenFileWriter::Freeze() && {
  Resize(file_, size_);
  if (fcntl(file_.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) != 0) {
    FailWithErrno("seal", "shared memory");
  }
  return std::move(file_);
}

Blob MapFrozenFile(const Descriptor& file) {
  if (!HasSeal(file, F_SEAL_WRITE)) InvalidArgument("constant data came in memory that is not sealed against writing");
  const auto mapping = std::make_shared<Mapping>(file, PinSize(file), Access::kRead);
  return Blob::Mapped({mapping->data(), mapping->size()}, mapping);
}

}  // namespace triga::os
