#include "compiler/quantize/half_weights.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "compiler/quantize/float_graph.h"
#include "compiler/quantize/layer.h"
#include "ir/builder.h"
#include "ir/ops/conversion.h"
#include "passes/cleanup.h"

namespace triga::quantize {
namespace {

/// Makes one float16 copy of each constant.
class Halves {
 public:
  explicit Halves(Graph& graph) : graph_(graph) {}

  /// `id` itself if it must stay float32.
  TensorId Of(TensorId id) {
    const auto [found, is_new] = copies_.try_emplace(id, id);
    if (!is_new) return found->second;
    const std::vector<float> values = ToFloats(graph_[id].view());
    const auto overflows = [](float value) {
      return std::isfinite(value) && std::isinf(static_cast<float>(Half(value)));
    };
    if (std::any_of(values.begin(), values.end(), overflows)) return id;
    Tensor half = graph_[id];
    half.dtype = DType::kFloat16;
    return found->second = AddConstant(graph_, half, values);
  }

 private:
  Graph& graph_;
  std::map<TensorId, TensorId> copies_;
};

}  // namespace

void HalveWeights(Graph& graph) {
  Halves halves(graph);
  Builder builder(graph);
  for (Node& node : std::exchange(graph.nodes, {})) {
    node.op = WithChangedBodies(node.op, HalveWeights);
    if (WeightedLayer::Of(graph, node)) {
      node.inputs[WeightedLayer::kWeights] = halves.Of(node.inputs[WeightedLayer::kWeights]);
    } else if (ReadsTable(graph, node)) {
      builder.SetOrigins(node.origins);
      const TensorId rows = builder.Add(node.op, {halves.Of(node.inputs[0]), node.inputs[1]});
      builder.SetOrigins({});
      node = {Cast{}, {rows}, node.outputs, node.origins};
    }
    builder.Append(std::move(node));
  }
  passes::Compact(graph);
}

}  // namespace triga::quantize
