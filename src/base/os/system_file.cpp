#include "base/os/system_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "base/os/descriptor.h"

namespace triga::os {

std::string ReadSystemFile(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  char text[4096];
  return {text, static_cast<size_t>(file ? std::max<ssize_t>(read(file.get(), text, sizeof text), 0) : 0)};
}

std::vector<long> NumbersInFile(const std::string& path) {
  std::vector<long> numbers;
  std::FILE* file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return numbers;
  for (long number = 0; std::fscanf(file, "%ld", &number) == 1;) numbers.push_back(number);
  std::fclose(file);
  return numbers;
}

DeviceAccess AccessToDevice(const std::string& path) {
  if (faccessat(AT_FDCWD, path.c_str(), R_OK | W_OK, AT_EACCESS) == 0) return DeviceAccess::kAllowed;
  return errno == ENOENT || errno == ENOTDIR ? DeviceAccess::kAbsent : DeviceAccess::kDenied;
}

}  // namespace triga::os
