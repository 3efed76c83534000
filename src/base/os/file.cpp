#include "base/os/file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>

#include "base/error.h"

namespace triga::os {
namespace {

std::string FolderOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

std::string TemporaryPathBeside(const std::string& path) {
  std::random_device random;
  return fmt::format("{}.triga-{:08x}{:08x}.partial", FolderOf(path), random(), random());
}

}  // namespace

Blob MapFile(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) FailWithErrno("open", path);
  if (!S_ISREG(status.st_mode)) {
    Fail(ErrorCode::kFile, "cannot open {}: it is {}", path, S_ISDIR(status.st_mode) ? "a folder" : "not a plain file");
  }
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return Blob::Copy({});
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) FailWithErrno("map", path);
  return Blob::Mapped({static_cast<const std::byte*>(address), size},
                      std::shared_ptr<void>(address, [size](void* mapping) { munmap(mapping, size); }));
}

FileWriter::FileWriter(std::string path) : path_(std::move(path)) {
  if (struct stat status{}; stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    Fail(ErrorCode::kFile, "cannot write {}: it exists and is not a plain file", path_);
  }
  // A file with no name leaves nothing behind if the process is killed. Some file systems (FAT, NFS) have none.
  file_ = Descriptor(open(FolderOf(path_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
  if (file_ && access("/proc/self/fd", X_OK) == 0) return;
  temporary_path_ = TemporaryPathBeside(path_);
  file_ = Descriptor(open(temporary_path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
  if (!file_) FailWithErrno("write", path_);
}

FileWriter::~FileWriter() {
  if (!temporary_path_.empty()) unlink(temporary_path_.c_str());
}

void FileWriter::Write(Bytes bytes) {
  Overwrite(size_, bytes);
  size_ += bytes.size();
}

void FileWriter::Overwrite(size_t offset, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) FailWithErrno("write", path_);
    bytes = bytes.subspan(written);
    offset += written;
  }
}

void FileWriter::Commit(bool durable) {
  if (durable && fsync(file_.get()) != 0) FailWithErrno("write", path_);
  if (temporary_path_.empty()) {
    temporary_path_ = TemporaryPathBeside(path_);
    const std::string unnamed = fmt::format("/proc/self/fd/{}", file_.get());
    if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, temporary_path_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      FailWithErrno("write", path_);
    }
  }
  if (std::rename(temporary_path_.c_str(), path_.c_str()) != 0) FailWithErrno("write", path_);
  temporary_path_.clear();
}

void WriteFile(const std::string& path, Bytes bytes) {
  FileWriter writer(path);
  writer.Write(bytes);
  writer.Commit();
}

}  // namespace triga::os
