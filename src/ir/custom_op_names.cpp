#include "ir/custom_op_names.h"

#include "ir/ops/custom.h"

namespace triga {

std::set<std::string> CustomOpsOf(const Graph& graph) {
  std::set<std::string> names;
  for (const Node& node : graph.nodes) {
    if (const auto* custom = node.op.As<Custom>()) names.insert(custom->name);
    for (const auto& body : BodiesOf(node.op)) names.merge(CustomOpsOf(*body));
  }
  return names;
}

}  // namespace triga
