#include "drivers/opencl/host/launch.h"

#include <algorithm>

#include "base/rounding.h"

namespace triga::opencl {
namespace {

std::string BuildOptions(const Style& style, const Launch& launch, const Tiling& tiling) {
  std::string options = fmt::format("-cl-std=CL1.2 -w -DGPU={:d} -DHALF={:d} -DWIDTH={} {}", style.gpu, style.half,
                                    launch.width, launch.macros);
  if (tiling.rows != 0) options += fmt::format(" -DROWS={} -DVECTORS={}", tiling.rows, tiling.vectors);
  return options;
}

}  // namespace

Kernel::Kernel(const Target& target, const Launch& launch, const Grid& grid) : device_(target.device.get()) {
  const Api& api = device_->api;
  const cl_program program =
      target.device->Program(launch.program, BuildOptions(target.style, launch, grid.tiling), target.cache);
  kernel_ = Create("make a kernel", api.ReleaseKernel, api.CreateKernel, program, std::string(launch.program).c_str());

  for (size_t index = 0; index < launch.arguments.size(); ++index) {
    const Argument& argument = launch.arguments[index];
    if (const auto* block = std::get_if<std::shared_ptr<Block>>(&argument)) {
      SetMemory(index, ((*block)->image ? (*block)->image : (*block)->memory).get());
    } else if (const auto* value = std::get_if<ByValue>(&argument)) {
      Check(api.SetKernelArg(kernel_.get(), index, value->bytes.size(), value->bytes.data()),
            "pass a kernel its sizes");
    } else {
      Check(api.SetKernelArg(kernel_.get(), index, std::max(grid.local_bytes, launch.width * sizeof(float)), nullptr),
            "give a kernel local memory");
    }
  }
  for (size_t axis = 0; axis < group_.size(); ++axis) {
    group_[axis] = grid.tiling.group[axis];
    items_[axis] = RoundUp(grid.items[axis], grid.tiling.group[axis]);
  }
}

bool Kernel::Fits() const {
  return group_[0] * group_[1] * group_[2] <= QueryNumber<size_t>(device_->api.GetKernelWorkGroupInfo, kernel_.get(),
                                                                  device_->hardware.id, CL_KERNEL_WORK_GROUP_SIZE);
}

void Kernel::SetMemory(size_t argument, cl_mem memory) {
  Check(device_->api.SetKernelArg(kernel_.get(), argument, sizeof(cl_mem), &memory), "pass a kernel a buffer");
}

void Kernel::Enqueue(const Turn& turn, Handle<cl_event>* event) const {
  cl_event started = nullptr;
  Check(device_->api.EnqueueNDRangeKernel(turn.queue(), kernel_.get(), items_.size(), nullptr, items_.data(),
                                          group_.data(), 0, nullptr, event ? &started : nullptr),
        "start a kernel");
  if (event) event->reset(started, device_->api.ReleaseEvent);
}

}  // namespace triga::opencl
