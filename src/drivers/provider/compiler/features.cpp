#include "drivers/provider/compiler/features.h"

#include "drivers/provider/compiler/forms.h"
#include "ir/attributes.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/pool.h"

namespace triga::provider {
namespace {

bool IsUnevenAverage(const Pool& pool, const Shape& input) {
  for (int axis = 0; pool.kind != PoolKind::kMax && axis < pool.window.rank(); ++axis) {
    const WindowAxis along = pool.window.Along(axis, input[axis + 1]);
    const int64_t reach = (along.output - 1) * along.stride + (along.kernel - 1) * along.dilation + 1;
    if (along.before != along.after || reach > along.before + along.input + along.after) return true;
  }
  return false;
}

bool PadsLastAxis(const Graph& graph, const Node& node) {
  if (!node.op.Is<Pad>() || !graph.IsConstant(node.inputs[1])) return false;
  const Ints pads = ToInts(graph[node.inputs[1]].view());
  return !pads.empty() && (pads[pads.size() / 2 - 1] != 0 || pads.back() != 0);
}

}  // namespace

std::vector<std::string> FeaturesOf(const Graph& graph, const Node& node) {
  std::vector<std::string> features = {std::string(node.op.name())};
  for (const Attribute& attribute : AttributesOf(node.op)) {
    if (attribute.name == "function" || attribute.name == "kind")
      features.push_back(std::get<std::string>(attribute.value));
  }
  const Pool* pool = node.op.As<Pool>();
  if (pool && IsUnevenAverage(*pool, graph[node.inputs[0]].shape)) features.emplace_back("uneven_average");
  if (ClampsWithinItsEncoding(graph, node)) features.emplace_back("clamp_within_encoding");
  if (PadsLastAxis(graph, node)) features.emplace_back("pad_of_last_axis");
  if (node.op.Is<MatMul>() && !graph.IsConstant(node.inputs[1])) features.emplace_back("product_without_weights");
  for (const std::string& feature : std::vector(features)) {
    features.push_back(fmt::format("{}.{}", graph[node.outputs[0]].dtype, feature));
  }
  return features;
}

}  // namespace triga::provider
