#include "drivers/rknn/buffer.h"

#include "base/error.h"
#include "base/os/shared_memory.h"
#include "base/rounding.h"

namespace triga::rknn {
namespace {

/// The kernel gives whole pages anyway, and the rest of the last one is room for the NPU's padding.
constexpr int64_t kPageBytes = 4096;

}  // namespace

Buffer::Buffer(const Device& device, size_t bytes) {
  try {
    if (device.settings.zero_copy) {
      memory_.emplace(device.npu().anchor(), RoundUp(static_cast<int64_t>(bytes), kPageBytes));
      const os::Mapping trial(os::Duplicate(memory_->descriptor()), bytes, os::Access::kReadWrite);
    }
  } catch (const Error&) {
    memory_.reset();
  }
  if (!memory_) plain_file_ = os::CreateMemoryFile(bytes);
}

Buffer::Buffer(const Device& device, const triga_driver_memory& imported) {
  if (device.settings.zero_copy)
    memory_.emplace(device.npu().views(), imported.descriptor, imported.data, imported.bytes);
}

Operand Operand::Of(const triga_driver_operand& operand, size_t bytes) {
  return {.data = static_cast<std::byte*>(operand.data),
          .piece = {static_cast<const Buffer*>(operand.memory->handle)->memory(), operand.offset, bytes},
          .ends_buffer = operand.offset + bytes == operand.memory->bytes};
}

std::optional<Piece> Operand::InPlace(size_t needed, bool written) const {
  if (piece.memory == nullptr || piece.offset % kPieceAlignment != 0) return std::nullopt;
  if (piece.offset + needed > piece.memory->bytes()) return std::nullopt;
  if (written && needed > piece.bytes && !ends_buffer) return std::nullopt;
  return Piece{piece.memory, piece.offset, needed};
}

}  // namespace triga::rknn
