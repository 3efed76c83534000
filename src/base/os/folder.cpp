#include "base/os/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "base/os/descriptor.h"

namespace triga::os {
namespace {

int64_t Nanoseconds(const timespec& time) { return int64_t{time.tv_sec} * 1'000'000'000 + time.tv_nsec; }

}  // namespace

bool IsFolder(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

void MakePrivateFolder(const std::string& path) {
  if (IsFolder(path)) return;
  if (const size_t slash = path.rfind('/'); slash != std::string::npos && slash > 0) {
    MakePrivateFolder(path.substr(0, slash));
  }
  // Another process may have made it meanwhile.
  if (mkdir(path.c_str(), 0700) != 0 && !IsFolder(path)) FailWithErrno("make the folder", path);
}

std::vector<FolderEntry> ListFiles(const std::string& folder) {
  std::vector<FolderEntry> files;
  for (const std::string& name : NamesInFolder(folder, "")) {
    const std::string path = fmt::format("{}/{}", folder, name);
    struct stat status{};
    if (lstat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    files.push_back({path, static_cast<size_t>(status.st_size), Nanoseconds(status.st_mtim)});
  }
  return files;
}

std::vector<std::string> NamesInFolder(const std::string& folder, std::string_view prefix) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(opendir(folder.c_str()), closedir);
  while (const dirent* entry = stream ? readdir(stream.get()) : nullptr) {
    if (std::string_view(entry->d_name).starts_with(prefix)) names.emplace_back(entry->d_name);
  }
  std::ranges::sort(names);
  return names;
}

void Touch(const std::string& path) { utimensat(AT_FDCWD, path.c_str(), nullptr, 0); }

void Remove(const std::string& path) { unlink(path.c_str()); }

std::string FileIdentity(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) FailWithErrno("open", path);
  return fmt::format("{} {} {} {} {}", status.st_dev, status.st_ino, status.st_size, Nanoseconds(status.st_mtim),
                     Nanoseconds(status.st_ctim));
}

}  // namespace triga::os
