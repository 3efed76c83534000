#include "device/outline.h"

#include "base/error.h"
#include "triga/driver.h"

namespace triga {

bool IsLargeConstant(size_t bytes) { return bytes >= TRIGA_DRIVER_LARGE_CONSTANT; }

Blob WithheldConstant(size_t size) {
  return Blob::Lazy(size, []() -> Blob { Fail(ErrorCode::kDevice, "the driver read weights that it was not given"); });
}

std::shared_ptr<const Graph> OutlineOf(const Graph& region) {
  auto outline = std::make_shared<Graph>(region);
  for (Tensor& tensor : outline->tensors) {
    if (IsLargeConstant(tensor.data.size())) tensor.data = WithheldConstant(tensor.data.size());
  }
  return outline;
}

}  // namespace triga
