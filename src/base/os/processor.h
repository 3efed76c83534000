#pragma once

#include <cstdint>

namespace triga::os {

/// The instruction sets that both the processor and the kernel support.
struct ProcessorFeatures {
  bool avx2 = false;    ///< With FMA and F16C.
  bool avx512 = false;  ///< F, BW, DQ and VL.
  bool avx_vnni = false;
  bool avx512_vnni = false;
  bool neon = false;
  bool fp16 = false;  ///< Arithmetic on vectors of float16.
  bool dotprod = false;
  bool i8mm = false;
};

ProcessorFeatures DetectProcessorFeatures();

/// The size of a fast core's second-level cache. Where the system does not tell, that of a Cortex-A76 on a board.
int64_t CoreCacheBytes();

/// How many processors this process may run on.
int AvailableProcessors();

}  // namespace triga::os
