#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "triga/driver.h"

namespace triga::rknn {

using Lengths = std::span<const int64_t>;

/// One node, with its tensors and attributes at hand.
class NodeView {
 public:
  NodeView(const triga_driver_graph& graph, const triga_driver_node& node) : graph_(graph), node_(node) {}

  /// Null if omitted.
  const triga_driver_tensor* input(size_t index) const {
    const bool given = index < node_.input_count && node_.inputs[index] != TRIGA_DRIVER_OMITTED;
    return given ? graph_.tensors[node_.inputs[index]] : nullptr;
  }
  const triga_driver_tensor& output(size_t index = 0) const { return *graph_.tensors[node_.outputs[index]]; }
  size_t inputs() const { return node_.input_count; }
  size_t outputs() const { return node_.output_count; }

  /// Whether all operands from `first` on are constant or omitted.
  bool ConstantFrom(size_t first) const {
    for (size_t index = first; index < inputs(); ++index) {
      if (input(index) && !input(index)->is_constant) return false;
    }
    return true;
  }

  Lengths Integers(std::string_view name) const {
    const triga_driver_attribute* found = Find(name);
    return found && found->integers ? Lengths(found->integers, found->count) : Lengths();
  }
  int64_t Integer(std::string_view name, int64_t usual) const {
    return Integers(name).empty() ? usual : Integers(name)[0];
  }
  int64_t Largest(std::string_view name) const { return Integers(name).empty() ? 0 : std::ranges::max(Integers(name)); }
  float Float(std::string_view name, float usual) const {
    const triga_driver_attribute* found = Find(name);
    return found && found->floats ? found->floats[0] : usual;
  }
  std::string_view Choice(std::string_view name, std::string_view usual) const {
    const triga_driver_attribute* found = Find(name);
    return found && found->text ? found->text : usual;
  }

 private:
  const triga_driver_attribute* Find(std::string_view name) const {
    for (const triga_driver_attribute* attribute : std::span(node_.attributes, node_.attribute_count)) {
      if (attribute->name == name) return attribute;
    }
    return nullptr;
  }

  const triga_driver_graph& graph_;
  const triga_driver_node& node_;
};

}  // namespace triga::rknn
