#pragma once

#include <string>
#include <vector>

#include "drivers/rknn/npu.h"

// Which nodes the NPU can do without a program.
namespace triga::rknn {

/// A product with constant weights, and the nodes around it that only say how A and C are stored.
struct ProductSite {
  /// A or C.
  struct End {
    int32_t tensor;
    int64_t width = 0;  ///< Of its slabs, or 0 if it is in rows.
  };

  std::vector<int32_t> nodes;  ///< The product comes first.
  End a;
  End c;
};

/// Why that node is no product that the NPU takes, or an empty string. Reads no large constant.
std::string ProductRefusal(const Npu& npu, const triga_driver_graph& graph, const triga_driver_node& node);

/// In an order in which they can run.
std::vector<ProductSite> FindProductSites(const Npu& npu, const triga_driver_graph& graph);

}  // namespace triga::rknn
