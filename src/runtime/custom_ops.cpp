#include "runtime/custom_ops.h"

#include "base/error.h"
#include "ir/attributes.h"

namespace triga {
namespace {

/// For each missing operator, the first node that needs it.
void FindMissing(const Graph& graph, const CustomOps* custom_ops, std::map<std::string, std::string>& missing) {
  for (const Node& node : graph.nodes) {
    if (!node.op.dynamic()) continue;
    const Custom* custom = node.op.As<Custom>();
    if (custom && !(custom_ops && custom_ops->Contains(custom->name))) missing.emplace(custom->name, ToString(node));
    for (const auto& body : BodiesOf(node.op)) FindMissing(*body, custom_ops, missing);
  }
}

}  // namespace

void CustomOps::Add(const std::string& name, Factory factory) {
  if (!factories_.emplace(name, std::move(factory)).second) {
    InvalidArgument("the custom operator {} is registered twice", name);
  }
}

Ints CustomOps::OutputTypesOf(const Custom& op, Operands inputs, size_t outputs) const {
  std::vector<TensorView> examples;
  for (const TensorView& input : inputs) {
    TensorView& example = examples.emplace_back(TensorView{.dtype = input.dtype});
    for (const int64_t length : input.shape) example.shape.push_back(length == kUnknown ? 1 : length);
  }
  std::vector<TensorView> results(outputs);
  MakeKernel(op)->Infer(examples, results);
  Ints types;
  for (const TensorView& result : results) types.push_back(static_cast<int64_t>(result.dtype));
  return types;
}

void RequireCustomOps(const Graph& graph, const CustomOps* custom_ops) {
  std::map<std::string, std::string> missing;
  FindMissing(graph, custom_ops, missing);
  std::string lines;
  for (const auto& [name, node] : missing) lines += fmt::format("\n  {}, for {}", name, node);
  if (!missing.empty()) {
    Unsupported("the model needs custom operators; register them, or load their library with --custom-ops:{}", lines);
  }
}

}  // namespace triga
