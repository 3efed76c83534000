#pragma once

#include "ir/shape_resolver.h"

namespace triga {

/// The shapes of a region's outputs.
inline std::vector<Shape> OutputShapes(const Graph& region, const ResolvedShapes& shapes) {
  std::vector<Shape> outputs;
  for (const TensorId id : region.outputs) outputs.push_back(shapes[id].shape);
  return outputs;
}

}  // namespace triga
