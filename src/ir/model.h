#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/graph.h"

namespace triga {

/// An input or output as the user's model declares it.
struct Port {
  std::string name;
  std::vector<std::string> axis_names;  ///< One for each axis, or none. Empty for an axis that has no name.
};

/// What a reader gives and a package holds.
struct Model {
  Graph graph;
  std::vector<Port> inputs;   ///< One for each of graph.inputs, except the hidden ones of `states`, which come last.
  std::vector<Port> outputs;  ///< The same for graph.outputs.
  /// Values that the model itself keeps between runs, as they are before the first. The n-th is read from the n-th
  /// hidden input and written to the n-th hidden output.
  std::vector<Tensor> states;
  std::map<std::string, std::string> metadata;
  std::vector<std::string> labels;  ///< The names of the classes, if known.
};

}  // namespace triga
