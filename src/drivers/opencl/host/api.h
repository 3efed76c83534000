#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace triga::opencl {

// clang-format off
#define TRIGA_OPENCL_FUNCTIONS(F) \
  F(GetPlatformIDs) F(GetPlatformInfo) F(GetDeviceIDs) F(GetDeviceInfo) \
  F(CreateContext) F(ReleaseContext) F(CreateCommandQueue) F(ReleaseCommandQueue) F(Flush) F(Finish) \
  F(CreateBuffer) F(CreateSubBuffer) F(CreateImage) F(ReleaseMemObject) \
  F(EnqueueReadBuffer) F(EnqueueWriteBuffer) F(EnqueueMapBuffer) F(EnqueueUnmapMemObject) \
  F(CreateProgramWithSource) F(CreateProgramWithBinary) F(BuildProgram) F(GetProgramInfo) F(GetProgramBuildInfo) \
  F(ReleaseProgram) F(CreateKernel) F(SetKernelArg) F(GetKernelWorkGroupInfo) F(ReleaseKernel) \
  F(EnqueueNDRangeKernel) F(GetEventProfilingInfo) F(ReleaseEvent)
// clang-format on

/// The functions of an OpenCL library, without the "cl" in front.
struct Api {
  /// Opens the library at `path`, or if that is empty the system's. Throws kDevice with the cause and the remedy.
  static Api Load(const std::string& path);

#define TRIGA_DECLARE(name) decltype(&cl##name) name = nullptr;
  TRIGA_OPENCL_FUNCTIONS(TRIGA_DECLARE)
#undef TRIGA_DECLARE
};

/// Throws kDevice, as "OpenCL could not `action`: ...", unless `status` is success.
void Check(cl_int status, std::string_view action);

/// Shares an OpenCL object, such as a cl_mem, and releases it when the last copy goes.
template <class Object>
using Handle = std::shared_ptr<std::remove_pointer_t<Object>>;

/// Calls one of the Create functions, whose last parameter is the status, and owns the result.
template <class Object, class Function, class... Arguments>
Handle<Object> Create(std::string_view action, cl_int (*release)(Object), Function create, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const Object object = create(arguments..., &status);
  Check(status, action);
  return Handle<Object>(object, release);
}

/// The text that one of the Get...Info functions gives, or none if it fails.
template <class Function, class... Arguments>
std::string QueryText(Function query, Arguments... arguments) {
  size_t size = 0;
  if (query(arguments..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  query(arguments..., size, text.data(), nullptr);
  return text.c_str();
}

/// The number that one of the Get...Info functions gives, or 0 if it fails.
template <class Number, class Function, class... Arguments>
Number QueryNumber(Function query, Arguments... arguments) {
  Number number{};
  query(arguments..., sizeof number, &number, nullptr);
  return number;
}

}  // namespace triga::opencl
