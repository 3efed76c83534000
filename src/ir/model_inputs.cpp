#include "ir/model_inputs.h"

#include <algorithm>

#include "ir/ops/rules.h"

namespace triga {

size_t InputIndex(const Model& model, std::string_view name) {
  std::vector<std::string> names;
  for (const Port& port : model.inputs) names.push_back(port.name);
  const size_t index = std::find(names.begin(), names.end(), name) - names.begin();
  if (index == names.size()) InvalidArgument("the model has no input \"{}\"; its inputs are {}", name, Join(names));
  return index;
}

void RequireFittingShape(const Model& model, std::string_view name, const Shape& shape) {
  const Shape& declared = model.graph[model.graph.inputs[InputIndex(model, name)]].shape;
  if (!shape.known() || !Compatible(declared, shape)) {
    InvalidArgument("input \"{}\" has the shape {}, which cannot become {}", name, declared, shape);
  }
}

void FixInputShape(Model& model, std::string_view name, const Shape& shape) {
  RequireFittingShape(model, name, shape);
  const size_t index = InputIndex(model, name);
  model.graph[model.graph.inputs[index]].shape = shape;
  model.inputs[index].axis_names.clear();
}

}  // namespace triga
