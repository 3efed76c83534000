#pragma once

#include <optional>
#include <vector>

#include "drivers/rknn/context.h"
#include "drivers/rknn/layout.h"
#include "formats/rknn/program.h"

namespace triga::rknn {

/// One way in which the library takes or gives a tensor.
struct Form {
  abi::Port port;  ///< To be handed back.
  Layout layout;
  size_t bytes;  ///< With all padding.
};

/// One of a region's inputs or outputs, and what a context says of it.
struct MatchedPort {
  Extent extent;
  Layout layout;  ///< Of the region's tensor.
  size_t bytes;
  /// Dense, and converted by the library.
  Form plain;
  /// What the NPU itself reads or writes: of several, the one most like the region's. Nothing if Triga cannot be sure
  /// of its layout, or if the library must see the values.
  std::optional<Form> native;
};

struct MatchedPorts {
  std::vector<MatchedPort> inputs;
  std::vector<MatchedPort> outputs;
};

/// Finds the region's ports in the blob, having first selected the region's shapes if the blob lists several.
/// Throws kDevice unless the two agree.
MatchedPorts MatchPorts(const Context& context, const Program& program, const triga_driver_graph& region);

}  // namespace triga::rknn
