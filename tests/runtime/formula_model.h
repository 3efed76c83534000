#pragma once

#include <functional>

#include "ir/expression.h"
#include "ir/model.h"

namespace triga {

using Floats = std::vector<float>;
using Formula = std::function<std::vector<Expr>(Expr x)>;

/// A model of one input, a float32 vector of any length. Nodes are named n0, n1, ...
inline Model ModelOf(const Formula& formula) {
  Model model{.inputs = {{"x"}}};
  Builder builder(model.graph);
  for (const Expr output : formula({builder, builder.Input("x", DType::kFloat32, {kUnknown})})) {
    model.outputs.push_back({fmt::format("y{}", model.outputs.size())});
    model.graph.outputs.push_back(output.id());
  }
  for (size_t index = 0; index < model.graph.nodes.size(); ++index) {
    Node& node = model.graph.nodes[index];
    node.origins = {{std::string(node.op.name()), fmt::format("n{}", index)}};
  }
  return model;
}

inline TensorView Vector(const Floats& values) {
  return {DType::kFloat32, {std::ssize(values)}, const_cast<float*>(values.data())};
}

inline Expr Abs(Expr x) { return x.Map(FunctionKind::kAbs); }
inline bool IsUnary(const Node& node) { return node.op.Is<Unary>(); }
inline std::vector<Expr> Sandwich(Expr x) { return {Abs(x * 2) + 1}; }

}  // namespace triga
