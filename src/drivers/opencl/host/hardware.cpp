#include "drivers/opencl/host/hardware.h"

#include <mutex>

#include "base/error.h"
#include "base/text.h"

namespace triga::opencl {
namespace {

/// The objects that GetPlatformIDs or GetDeviceIDs lists. Both report an empty list as an error.
template <class Object, class Function, class... Arguments>
std::vector<Object> List(Function list, Arguments... arguments) {
  cl_uint count = 0;
  if (list(arguments..., 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<Object> objects(count);
  if (list(arguments..., count, objects.data(), nullptr) != CL_SUCCESS) return {};
  return objects;
}

Hardware Inspect(const Api& api, cl_platform_id platform, cl_device_id id) {
  const auto text = [&](cl_device_info key) { return std::string(Trim(QueryText(api.GetDeviceInfo, id, key))); };
  const auto small = [&](cl_device_info key) { return QueryNumber<cl_uint>(api.GetDeviceInfo, id, key); };
  const auto large = [&](cl_device_info key) { return QueryNumber<cl_ulong>(api.GetDeviceInfo, id, key); };
  const auto size = [&](cl_device_info key) { return QueryNumber<size_t>(api.GetDeviceInfo, id, key); };
  return {
      .id = id,
      .name = text(CL_DEVICE_NAME),
      .vendor = text(CL_DEVICE_VENDOR),
      .version = fmt::format("{}, {} {}", text(CL_DEVICE_VERSION),
                             QueryText(api.GetPlatformInfo, platform, CL_PLATFORM_NAME), text(CL_DRIVER_VERSION)),
      .claims_gpu = (large(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
      .gpu = (large(CL_DEVICE_TYPE) & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) == CL_DEVICE_TYPE_GPU,
      .unified_memory = small(CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
      .exact_division = (large(CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
      .compute_units = static_cast<int>(small(CL_DEVICE_MAX_COMPUTE_UNITS)),
      .vector_width = static_cast<int>(small(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT)),
      .largest_group = size(CL_DEVICE_MAX_WORK_GROUP_SIZE),
      .local_bytes = large(CL_DEVICE_LOCAL_MEM_SIZE),
      .buffer_alignment = small(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8,
      .largest_image = small(CL_DEVICE_IMAGE_SUPPORT) ? size(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE) : 0,
  };
}

/// Why Triga cannot use a device, or nothing.
std::string Defect(const Api& api, const Hardware& hardware) {
  const auto has = [&](cl_device_info key) { return QueryNumber<cl_bool>(api.GetDeviceInfo, hardware.id, key) != 0; };
  if (hardware.version < "OpenCL 1.2") return fmt::format("has {}, and Triga needs OpenCL 1.2", hardware.version);
  if (!has(CL_DEVICE_AVAILABLE)) return "is not available";
  if (!has(CL_DEVICE_COMPILER_AVAILABLE)) return "has no compiler";
  if (hardware.largest_group < kGroupSize) return fmt::format("has work groups of fewer than {} items", kGroupSize);
  return {};
}

}  // namespace

std::vector<Hardware> FindHardware(const Api& api) {
  // Loaders and drivers set themselves up in these calls, and not all of them can do so on two threads at once.
  static std::mutex mutex;
  const std::lock_guard lock(mutex);

  std::vector<Hardware> found;
  int gpus = 0;
  std::vector<std::string> defects;
  for (const cl_platform_id platform : List<cl_platform_id>(api.GetPlatformIDs)) {
    for (const cl_device_id id : List<cl_device_id>(api.GetDeviceIDs, platform, CL_DEVICE_TYPE_ALL)) {
      const Hardware hardware = Inspect(api, platform, id);
      if (const std::string defect = Defect(api, hardware); defect.empty()) {
        found.insert(hardware.gpu ? found.begin() + gpus++ : found.end(), hardware);
      } else {
        defects.push_back(fmt::format("{} {}", hardware.name, defect));
      }
    }
  }
  if (found.empty()) {
    Fail(ErrorCode::kDevice, "no OpenCL device: {}",
         defects.empty() ? "install the GPU's OpenCL driver, and check that this user may open the GPU"
                         : Join(defects, "; "));
  }
  return found;
}

}  // namespace triga::opencl
