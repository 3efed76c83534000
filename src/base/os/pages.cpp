#include "base/os/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace triga::os {
namespace {

/// Advice is only a hint, so a refusal is ignored.
void AdviseWholePages(std::span<const std::byte> memory, uintptr_t page_size, int advice) {
  const auto address = reinterpret_cast<uintptr_t>(memory.data());
  const uintptr_t begin = (address + page_size - 1) / page_size * page_size;
  const uintptr_t end = (address + memory.size()) / page_size * page_size;
  if (begin < end) madvise(reinterpret_cast<void*>(begin), end - begin, advice);
}

}  // namespace

void PreferHugePages(std::span<std::byte> memory) { AdviseWholePages(memory, 2 << 20, MADV_HUGEPAGE); }

void DropMappedPages(std::span<const std::byte> mapping) {
  AdviseWholePages(mapping, sysconf(_SC_PAGESIZE), MADV_DONTNEED);
}

}  // namespace triga::os
