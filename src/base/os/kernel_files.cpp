#include "base/os/kernel_files.h"

#include <cstdio>

namespace triga::os {

std::vector<long> NumbersInFile(const std::string& path) {
  std::vector<long> numbers;
  std::FILE* file = std::fopen(path.c_str(), "re");
  if (file == nullptr) return numbers;
  for (long number = 0; std::fscanf(file, "%ld", &number) == 1;) numbers.push_back(number);
  std::fclose(file);
  return numbers;
}

}  // namespace triga::os
