#include "drivers/provider/compiler/features.h"

#include "ir/ops/conversion.h"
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

bool PadsLastAxisOfFloats(const Graph& graph, const Node& node) {
  if (!node.op.Is<Pad>() || !IsFloat(graph[node.inputs[0]].dtype) || !graph.IsConstant(node.inputs[1])) return false;
  const Ints pads = ToInts(graph[node.inputs[1]].view());
  return !pads.empty() && (pads[pads.size() / 2 - 1] != 0 || pads.back() != 0);
}

}  // namespace

std::vector<std::string_view> FeaturesOf(const Graph& graph, const Node& node) {
  std::vector<std::string_view> features = {node.op.name()};
  const Pool* pool = node.op.As<Pool>();
  if (pool && IsUnevenAverage(*pool, graph[node.inputs[0]].shape)) features.emplace_back("uneven_average");
  if (PadsLastAxisOfFloats(graph, node)) features.emplace_back("float_pad_of_last_axis");
  if (node.op.Is<Cast>() && graph[node.outputs[0]].dtype == DType::kBool) features.emplace_back("cast_to_bool");
  return features;
}

}  // namespace triga::provider
