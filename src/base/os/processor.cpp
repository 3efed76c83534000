#include "base/os/processor.h"

#include <unistd.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <asm/hwcap.h>
#include <sys/auxv.h>
#endif

#include "base/os/cores.h"

namespace triga::os {

ProcessorFeatures DetectProcessorFeatures() {
  ProcessorFeatures features;
#if defined(__x86_64__)
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  const bool f16c = __get_cpuid(1, &eax, &ebx, &ecx, &edx) && (ecx & bit_F16C);
  features.avx2 = f16c && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  features.avx512 = features.avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                    __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  features.avx_vnni = features.avx2 && __get_cpuid_count(7, 1, &eax, &ebx, &ecx, &edx) && (eax & bit_AVXVNNI);
  features.avx512_vnni = features.avx512 && __builtin_cpu_supports("avx512vnni");
#elif defined(__aarch64__)
  features.neon = true;
  features.fp16 = getauxval(AT_HWCAP) & HWCAP_ASIMDHP;
  features.dotprod = features.fp16 && (getauxval(AT_HWCAP) & HWCAP_ASIMDDP);
  features.i8mm = features.dotprod && (getauxval(AT_HWCAP2) & HWCAP2_I8MM);
#endif
  return features;
}

int64_t CoreCacheBytes() {
  int64_t reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (reported <= 0) reported = Cores::Allowed().Fast().OwnCacheBytes();
  return reported > 0 ? reported : 512 << 10;
}

int AvailableProcessors() { return Cores::Allowed().count(); }

}  // namespace triga::os
