#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/model.h"

namespace triga {

/// The shapes for which a dynamic model is also prepared, so that devices which need fixed shapes can serve it.
struct ShapeList {
  struct Input {
    std::vector<Shape> shapes;          ///< The n-th of every input go together.
    std::map<int64_t, double> padding;  ///< The axes that may be lengthened to a listed shape, and with what.
  };

  size_t size() const { return inputs.empty() ? 0 : inputs.begin()->second.shapes.size(); }

  std::map<std::string, Input> inputs;
};

/// Puts the list in the model's metadata. Throws kInvalidArgument if it does not fit the model.
void StoreShapeList(const ShapeList& list, Model& model);

/// What StoreShapeList put there, checked again; an empty list if nothing.
ShapeList ShapeListOf(const Model& model);

}  // namespace triga
