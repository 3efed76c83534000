#include "base/os/resident.h"

#include <malloc.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "base/os/folder.h"
#include "base/os/system_file.h"

namespace triga::os {
namespace {

int64_t ResidentBytesOf(const std::string& process) {
  const std::vector<long> pages = NumbersInFile("/proc/" + process + "/statm");
  return pages.size() > 1 ? int64_t{pages[1]} * sysconf(_SC_PAGESIZE) : 0;
}

}  // namespace

int64_t ResidentBytes() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  int64_t bytes = ResidentBytesOf("self");
  for (const std::string& thread : NamesInFolder("/proc/self/task", "")) {
    for (const long child : NumbersInFile("/proc/self/task/" + thread + "/children")) {
      bytes += ResidentBytesOf(std::to_string(child));
    }
  }
  return bytes;
}

}  // namespace triga::os
