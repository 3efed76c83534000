#pragma once

namespace triga::os {

/// The instruction sets that both the processor and the kernel support.
struct ProcessorFeatures {
  bool avx2 = false;    ///< With FMA and F16C.
  bool avx512 = false;  ///< F, BW, DQ and VL.
  bool avx_vnni = false;
  bool avx512_vnni = false;
  bool neon = false;
  bool dotprod = false;
  bool i8mm = false;
};

ProcessorFeatures DetectProcessorFeatures();

/// How many processors this process may run on.
int AvailableProcessors();

}  // namespace triga::os
