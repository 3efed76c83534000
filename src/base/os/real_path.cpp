#include "base/os/real_path.h"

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
  return !a.empty() && RealPathOrSame(a) == RealPathOrSame(b);
}

}  // namespace triga::os
