#pragma once

#include "device/driver.h"
#include "ir/model.h"
#include "runtime/shape_list.h"

namespace triga::rockchip {

/// A .rknn file from Rockchip's own tools, as what a package is compiled from.
struct WrappedBlob {
  Model model;       ///< One Precompiled node.
  ShapeList shapes;  ///< Empty unless the blob lists several.
  std::string chip;
  std::shared_ptr<const Driver> compiler;  ///< Takes only that node, and gives the blob as its program.
};

bool IsBlob(Bytes file);

/// With the option `pixels`, inputs of four axes are uint8 [N, H, W, C], which the NPU reads as they are.
/// Needs no toolkit. Throws kInvalidModel if the file does not describe itself as those of toolkit 2 do.
WrappedBlob Wrap(const Blob& file, DriverOptions options);

}  // namespace triga::rockchip
