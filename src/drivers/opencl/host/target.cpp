#include "drivers/opencl/host/target.h"

namespace triga::opencl {

Style Style::For(const Hardware& hardware) {
  // Adreno caches images close to its cores and buffers far from them.
  const bool adreno = hardware.name.find("Adreno") != std::string::npos;
  return {.gpu = hardware.claims_gpu, .images = adreno, .tuning_seconds = hardware.gpu ? 10.0 : 0.0};
}

}  // namespace triga::opencl
