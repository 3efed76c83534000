#pragma once

#include <vector>

#include "drivers/opencl/host/api.h"

namespace triga::opencl {

/// The work-group size of kernels that are not tuned: a whole number of waves on Mali, Adreno and desktop GPUs.
inline constexpr int kGroupSize = 64;

/// What an OpenCL device says of itself.
struct Hardware {
  cl_device_id id = nullptr;
  std::string name;
  std::string vendor;
  std::string version;  ///< Of the standard, the platform and the driver.
  bool claims_gpu = false;
  bool gpu = false;  ///< False also for a simulator, which claims to be every kind of device.
  bool unified_memory = false;
  bool exact_division = false;
  int compute_units = 0;
  int vector_width = 0;  ///< In floats.
  size_t largest_group = 0;
  size_t local_bytes = 0;
  size_t buffer_alignment = 0;
  size_t largest_image = 0;  ///< In pixels, for an image over a buffer; 0 without images.
};

/// The devices that can run Triga's kernels, GPUs first. Throws kDevice, with the reason, if there is none.
std::vector<Hardware> FindHardware(const Api& api);

}  // namespace triga::opencl
