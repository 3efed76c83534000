#include "api/packages.h"

#include <cstdlib>

#include "formats/package/package.h"
#include "ir/expression.h"
#include "ir/ops/control_flow.h"
#include "ir/ops/custom.h"
#include "temporary_folder.h"

namespace packages {
namespace {

using triga::Builder;
using triga::DType;
using triga::Expr;
using triga::Graph;
using triga::kUnknown;

/// Holds the packages and the cache, and goes when the process ends.
struct Folder : triga::TemporaryFolder {
  Folder() { setenv("XDG_CACHE_HOME", path().c_str(), 1); }
} const kFolder;

Expr Input(Builder& builder, const std::string& name, DType dtype, const triga::Shape& shape) {
  return {builder, builder.Input(name, dtype, shape)};
}

template <class Formula>
Graph GraphOf(const Formula& formula) {
  Graph graph;
  Builder builder(graph);
  builder.SetOrigins({{"Test", "node"}});
  for (const Expr output : formula(builder)) graph.outputs.push_back(output.id());
  return graph;
}

std::string Write(const std::string& name, Graph graph, const std::vector<std::string>& outputs) {
  triga::Model model{.metadata = {{"name", name}}, .labels = {"cat", "dog"}};
  for (const triga::TensorId input : graph.inputs) model.inputs.push_back({graph[input].name});
  for (size_t index = 0; index < outputs.size(); ++index) {
    model.outputs.push_back({graph[graph.outputs[index]].name = outputs[index]});
  }
  model.graph = std::move(graph);
  const std::string path = kFolder / (name + ".triga");
  triga::package::Write(path, std::move(model));
  return path;
}

std::shared_ptr<const Graph> Scaling(double factor) {
  return std::make_shared<Graph>(GraphOf(
      [&](Builder& builder) { return std::vector{Input(builder, "x", DType::kFloat32, {kUnknown}) * factor}; }));
}

std::vector<Expr> Accumulate(Builder& builder) {
  const Expr x = Input(builder, "x", DType::kFloat32, {kUnknown});
  const Expr sum = x + Input(builder, "total", DType::kFloat32, {kUnknown});
  const Expr peak = sum.Map(triga::FunctionKind::kAbs).Reduced(triga::ReduceKind::kMax, 0);
  return {sum, peak, Apply(triga::If{Scaling(2), Scaling(3)}, {peak > 100, sum})};
}

std::vector<Expr> CountOnce(Builder& builder) {
  Input(builder, "turn", DType::kInt64, {});
  const Expr going = Input(builder, "going", DType::kBool, {});
  return {going, Input(builder, "count", DType::kInt64, {}) + 1};
}

std::vector<Expr> Count(Builder& builder) {
  const Expr turns = Input(builder, "turns", DType::kInt64, {});
  return {Apply(triga::Loop{std::make_shared<Graph>(GraphOf(CountOnce)), 1}, {turns, {}, turns.Scalar(0)})};
}

std::vector<Expr> CallCustom(Builder& builder) {
  const triga::Custom op{"test::Op", {static_cast<int64_t>(DType::kFloat32)}, {{"gain", 2.5f}}};
  return {Apply(op, {Input(builder, "x", DType::kFloat32, {kUnknown})})};
}

}  // namespace

const std::string& Accumulator() {
  static const std::string path = Write("accumulator", GraphOf(Accumulate), {"sum", "peak", "chosen"});
  return path;
}

const std::string& Counter() {
  static const std::string path = Write("counter", GraphOf(Count), {"count"});
  return path;
}

const std::string& CustomNode() {
  static const std::string path = Write("custom", GraphOf(CallCustom), {"y"});
  return path;
}

}  // namespace packages
