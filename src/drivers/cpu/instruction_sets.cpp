#include "drivers/cpu/instruction_sets.h"

#include "base/os/processor.h"

namespace triga::cpu {

#define TRIGA_DECLARE_KERNELS(isa)          \
  namespace isa {                           \
  void AddAll(Kernels& kernels);            \
  void AddHalfProduct(Kernels& kernels);    \
  void AddIntegerProduct(Kernels& kernels); \
  }

TRIGA_DECLARE_KERNELS(portable)
TRIGA_DECLARE_KERNELS(avx2)
TRIGA_DECLARE_KERNELS(avx_vnni)
TRIGA_DECLARE_KERNELS(avx512)
TRIGA_DECLARE_KERNELS(avx512_vnni)
TRIGA_DECLARE_KERNELS(neon)
TRIGA_DECLARE_KERNELS(fp16)
TRIGA_DECLARE_KERNELS(dotprod)
TRIGA_DECLARE_KERNELS(i8mm)

namespace {

std::vector<Kernels> FindRunnableKernels() {
  [[maybe_unused]] const os::ProcessorFeatures has = os::DetectProcessorFeatures();
  std::vector<Kernels> sets;
  // Each set starts as a copy of the one before, so one that adds only one instruction replaces only that kernel.
  const auto add = [&](const char* name, bool runnable, void (*fill)(Kernels&)) {
    if (!runnable) return;
    sets.push_back(sets.empty() ? Kernels() : sets.back());
    sets.back().name = name;
    sets.back().cache_bytes = os::CoreCacheBytes();
    fill(sets.back());
  };
#if defined(__aarch64__)
  add("neon", has.neon, neon::AddAll);
  add("fp16", has.fp16, fp16::AddHalfProduct);
  add("dotprod", has.dotprod, dotprod::AddIntegerProduct);
  add("i8mm", has.i8mm, i8mm::AddIntegerProduct);
#else
  add("portable", true, portable::AddAll);
#endif
#if defined(__x86_64__)
  add("avx2", has.avx2, avx2::AddAll);
  add("avx_vnni", has.avx_vnni, avx_vnni::AddIntegerProduct);
  add("avx512", has.avx512, avx512::AddAll);
  add("avx512_vnni", has.avx512_vnni, avx512_vnni::AddIntegerProduct);
#endif
  return sets;
}

}  // namespace

const std::vector<Kernels>& RunnableKernels() {
  static const std::vector<Kernels> sets = FindRunnableKernels();
  return sets;
}

}  // namespace triga::cpu
