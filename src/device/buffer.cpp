#include "device/buffer.h"

#include "base/aligned_bytes.h"

namespace triga {
namespace {

class HostBuffer final : public Buffer {
 public:
  explicit HostBuffer(size_t size) : memory_(size) {}

  std::byte* data() const override { return memory_.data(); }
  size_t size() const override { return memory_.size(); }

 private:
  AlignedBytes memory_;
};

}  // namespace

std::shared_ptr<Buffer> AllocateHostBuffer(size_t size) { return std::make_shared<HostBuffer>(size); }

}  // namespace triga
