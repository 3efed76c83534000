#pragma once

#include "base/os/descriptor.h"
#include "drivers/rknn/device.h"

namespace triga::rknn {

/// What the `handle` of a triga_driver_memory points to.
class Buffer {
 public:
  /// A dma-buf; or a memfd if the device is to copy, or gives no dma-buf that Triga can map.
  Buffer(const Device& device, size_t bytes);
  /// Any buffer will do, since one that the NPU cannot reach is read and written by address.
  Buffer(const Device& device, const triga_driver_memory& imported);

  int descriptor() const { return memory_ ? memory_->descriptor() : plain_file_.get(); }
  /// Null if the NPU is not to use it.
  const Memory* memory() const { return memory_ ? &*memory_ : nullptr; }

 private:
  std::optional<Memory> memory_;
  os::Descriptor plain_file_;
};

/// A tensor of a run.
struct Operand {
  static Operand Of(const triga_driver_operand& operand, size_t bytes);

  /// The `needed` bytes from its start, if the NPU can be given those. They may reach past the tensor's end, but if
  /// they are to be `written`, only into what is spare at the end of the buffer.
  std::optional<Piece> InPlace(size_t needed, bool written) const;

  std::byte* data = nullptr;
  Piece piece;
  bool ends_buffer = false;
};

}  // namespace triga::rknn
