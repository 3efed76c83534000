#include "base/os/real_path.h"

#include <sys/stat.h>

#include <climits>
#include <cstdlib>

#include "base/os/descriptor.h"

namespace triga::os {

std::string RealPath(const std::string& path) {
  char resolved[PATH_MAX];
  if (realpath(path.c_str(), resolved) == nullptr) FailWithErrno("open", path);
  return resolved;
}

std::string RealPathOrSame(const std::string& path) {
  char resolved[PATH_MAX];
  return realpath(path.c_str(), resolved) != nullptr ? resolved : path;
}

bool IsSameFile(const std::string& a, const std::string& b) {
  struct stat first{};
  struct stat second{};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

}  // namespace triga::os
