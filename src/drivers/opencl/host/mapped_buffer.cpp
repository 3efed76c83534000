#include "drivers/opencl/host/mapped_buffer.h"

#include <algorithm>

namespace triga::opencl {

// Mali and Adreno share memory only if they allocated it: they copy a buffer made from the caller's pointer.
MappedBuffer::MappedBuffer(std::shared_ptr<Device> device, size_t size)
    : device_(std::move(device)), size_(size), memory_(device_->Allocate(size, CL_MEM_ALLOC_HOST_PTR)) {
  Turn turn(*device_);
  cl_int status = CL_SUCCESS;
  data_ = Map(turn, &status);
  Check(status, "map a buffer");
  turn.Finish();
}

MappedBuffer::~MappedBuffer() {
  const Turn turn(*device_);
  Lend(turn);
}

void MappedBuffer::Lend(const Turn& turn) const {
  device_->api.EnqueueUnmapMemObject(turn.queue(), memory(), data_, 0, nullptr, nullptr);
}

bool MappedBuffer::Reclaim(const Turn& turn) const { return Map(turn, nullptr) == data_; }

std::byte* MappedBuffer::Map(const Turn& turn, cl_int* status) const {
  return static_cast<std::byte*>(
      device_->api.EnqueueMapBuffer(turn.queue(), memory(), CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                    std::max<size_t>(size_, 1), 0, nullptr, nullptr, status));
}

}  // namespace triga::opencl
