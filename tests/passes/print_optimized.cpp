// Prints what the passes make of a model, a node to a line, for the tests beside this file and for people:
//
//     Conv function=Clamp groups=2 | float32[1,8,8,4], const float32[4,2,3,3] -> float32[1,6,6,4] | conv, relu
#include <cstdio>

#include "api/models.h"
#include "base/error.h"
#include "ir/attributes.h"
#include "ir/builder.h"
#include "passes/optimize.h"

namespace triga {
namespace {

std::string TypesText(const Graph& graph, const std::vector<TensorId>& ids) {
  std::vector<std::string> types;
  for (const TensorId id : ids) {
    types.push_back(id == kNone ? "none"
                                : fmt::format("{}{}{}", graph[id].constant() ? "const " : "",
                                              graph[id].quantization ? "quantized " : "", graph[id].type()));
  }
  return Join(types);
}

void Print(const Graph& graph, const std::string& indent) {
  for (const Node& node : graph.nodes) {
    std::string head(node.op.name());
    for (const auto& [name, value] : AttributesOf(node.op)) {
      if (const auto* text = std::get_if<std::string>(&value)) head += fmt::format(" {}={}", name, *text);
      if (const auto* integer = std::get_if<int64_t>(&value)) head += fmt::format(" {}={}", name, *integer);
      if (const auto* list = std::get_if<Ints>(&value)) head += fmt::format(" {}={}", name, Join(*list, ","));
    }
    std::vector<std::string> names;
    for (const Origin& origin : node.origins) names.push_back(origin.name);
    fmt::print("{}{} | {} -> {} | {}\n", indent, head, TypesText(graph, node.inputs), TypesText(graph, node.outputs),
               Join(names));
    for (const auto& body : BodiesOf(node.op)) Print(*body, indent + "  ");
  }
}

}  // namespace
}  // namespace triga

int main(int count, char** arguments) {
  if (count != 2) return 2;
  try {
    triga::Graph graph = triga::LoadModel(arguments[1]).model.graph;
    triga::Optimize(graph);
    triga::Validate(graph);
    triga::Print(graph, "");
  } catch (const triga::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
