#include "drivers/opencl/host/api.h"

#include "base/error.h"
#include "base/os/library.h"

namespace triga::opencl {
namespace {

os::Library OpenLibrary(const std::string& path) {
  // The loader, its name on Android, and Arm's driver, which many boards install without a loader.
  static constexpr const char* kUsualNames[] = {"libOpenCL.so.1", "libOpenCL.so", "libmali.so.1"};
  std::string first_reason;
  for (const char* name : kUsualNames) {
    try {
      return os::Library(path.empty() ? name : path);
    } catch (const Error& error) {
      if (first_reason.empty()) first_reason = error.what();
    }
  }
  Fail(ErrorCode::kDevice, "no OpenCL library ({}); install the GPU's OpenCL driver, or name it with opencl.library",
       first_reason);
}

std::string_view Explain(cl_int status) {
  switch (status) {
    case CL_DEVICE_NOT_AVAILABLE:
      return "the device is not available";
    case CL_COMPILER_NOT_AVAILABLE:
      return "the driver has no compiler";
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
      return "the device is out of memory";
    case CL_OUT_OF_RESOURCES:
      return "the device is out of memory or of another resource";
    case CL_OUT_OF_HOST_MEMORY:
      return "the system is out of memory";
    default:
      return "the driver refused";
  }
}

}  // namespace

Api Api::Load(const std::string& path) {
  const os::Library library = OpenLibrary(path);
  Api api;
  const auto find = [&]<class Function>(Function*& function, const char* name) {
    function = library.Find<Function>(name);
    if (!function) Fail(ErrorCode::kDevice, "the OpenCL library has no {}; Triga needs OpenCL 1.2", name);
  };
#define TRIGA_FIND(name) find(api.name, "cl" #name);
  TRIGA_OPENCL_FUNCTIONS(TRIGA_FIND)
#undef TRIGA_FIND
  return api;
}

void Check(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS)
    Fail(ErrorCode::kDevice, "OpenCL could not {}: {} (error {})", action, Explain(status), status);
}

}  // namespace triga::opencl
