#pragma once

#include "device/buffer.h"
#include "drivers/opencl/host/device.h"

namespace triga::opencl {

/// Memory that the CPU and a GPU with unified memory both use in place. It is mapped except during a run.
class MappedBuffer final : public Buffer {
 public:
  MappedBuffer(std::shared_ptr<Device> device, size_t size);
  ~MappedBuffer() override;

  std::byte* data() const override { return data_; }
  size_t size() const override { return size_; }
  const Device& device() const { return *device_; }
  cl_mem memory() const { return memory_.get(); }

  /// Queues the handover to the device.
  void Lend(const Turn& turn) const;
  /// Queues the way back. Returns whether the buffer will be at data() again.
  bool Reclaim(const Turn& turn) const;

 private:
  std::byte* Map(const Turn& turn, cl_int* status) const;

  std::shared_ptr<Device> device_;
  size_t size_;
  Memory memory_;
  std::byte* data_ = nullptr;
};

}  // namespace triga::opencl
