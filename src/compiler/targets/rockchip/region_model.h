#pragma once

#include "formats/rknn/program.h"
#include "ir/graph.h"

namespace triga::rockchip {

/// A region in the form that formats/rknn/program.h describes.
struct RegionModel {
  std::string onnx;
  std::vector<rknn::Port> inputs;
  std::vector<rknn::Port> outputs;
};

/// Throws kUnsupported for a node that ONNX cannot express.
RegionModel WriteRegion(Graph region);

}  // namespace triga::rockchip
