#pragma once

#include <string>
#include <vector>

#include "base/blob.h"
#include "ir/dtype.h"
#include "ir/shape.h"

namespace triga::rockchip {

struct BlobPort {
  std::string name;
  DType dtype = DType::kFloat32;  ///< Float32 for all real numbers, however the blob stores them.
  bool channels_last = false;     ///< Whether `shapes` are [N, H, W, C], as in a model that came from TFLite.
  std::vector<Shape> shapes;      ///< Of one rank, and as many for each port. The n-th of all ports go together.
};

/// What a .rknn file says of itself, in the text that the toolkit leaves in it. There is at least one of each port.
struct BlobDescription {
  std::string chip;
  std::string toolkit;
  std::vector<BlobPort> inputs;
  std::vector<BlobPort> outputs;
};

/// Throws kInvalidModel if the text is missing or malformed, and kUnsupported for a chip that Triga does not know.
BlobDescription DescribeBlob(Bytes file);

}  // namespace triga::rockchip
