#include "base/os/gpu.h"

#include <unistd.h>

#include <initializer_list>

namespace triga::os {

bool HasGpu() {
  // Mesa, Intel and AMD; Mali; Adreno; Vivante; NVIDIA; any GPU under WSL.
  for (const char* path :
       {"/dev/dri/renderD128", "/dev/mali0", "/dev/kgsl-3d0", "/dev/galcore", "/dev/nvidiactl", "/dev/dxg"}) {
    if (access(path, F_OK) == 0) return true;
  }
  return false;
}

}  // namespace triga::os
