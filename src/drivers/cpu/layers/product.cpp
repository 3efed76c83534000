#include "drivers/cpu/layers/product.h"

#include "drivers/cpu/layers/chain.h"
#include "drivers/cpu/layers/predicates.h"
#include "drivers/cpu/layers/requantization.h"

namespace triga::cpu {
namespace {

/// A weighted layer, and the residual Add after it if there is one.
class ProductLayer final : public Layer {
 public:
  ProductLayer(const Graph& graph, const Node& node, std::unique_ptr<WeightedLayer> weighted)
      : weighted_(std::move(weighted)), alone_{.out = node.outputs[0], .after = ActivationOf(node)} {
    const bool is_float = IsFloat32(graph[node.inputs[0]]);
    name = weighted_->name() + (is_float ? "" : " int8");
    inputs = {node.inputs[0]};
    if (node.op.traits().reads == Reads::kStorage) inputs.push_back(node.input(2));
    outputs = may_nest = node.outputs;
    if (weighted_->reads_nested()) may_nest.push_back(node.inputs[0]);
  }

  void AddResidual(const Lowering& lowering, const Node& add) {
    const TensorId residual = add.inputs[add.inputs[0] == alone_.out ? 1 : 0];
    fused_ = {add.outputs[0], residual, alone_.after, add.op.As<Binary>()->activation};
    separate_add_ = MakeChain(lowering.graph, {&add});
    inputs.push_back(residual);
    outputs = add.outputs;
    may_nest[0] = outputs[0];
    if (residual != inputs[0]) may_nest.push_back(residual);
  }

  Work Bind(const Binding& binding) const override {
    if (!separate_add_) return weighted_->Bind(binding, alone_.BoundTo(binding));
    if (!Broadcasts(binding)) {
      Work work = weighted_->Bind(binding, fused_.BoundTo(binding));
      if (FloatEnding(binding.kernels, fused_).adds_early()) work.may_overwrite = fused_.residual;
      return work;
    }
    Work work = weighted_->Bind(binding, alone_.BoundTo(binding));
    const Work add = separate_add_->Bind(binding);
    work.run = [first = work.run, then = add.run](const Frame& frame) { first(frame), then(frame); };
    work.scratch_bytes = std::max(work.scratch_bytes, add.scratch_bytes);
    work.temporary = alone_.out;
    return work;
  }

  std::optional<LineWork> BindLines(const Binding& binding) const override {
    if (!separate_add_) return weighted_->BindLines(binding, alone_.BoundTo(binding));
    if (Broadcasts(binding)) return std::nullopt;
    std::optional<LineWork> work = weighted_->BindLines(binding, fused_.BoundTo(binding));
    if (work) work->reads.push_back({fused_.residual, {work->lines, work->lines}});
    return work;
  }

 private:
  /// Lengths that were unknown may turn out to differ.
  bool Broadcasts(const Binding& binding) const {
    return binding.ShapeOf(fused_.residual) != binding.ShapeOf(alone_.out);
  }

  std::unique_ptr<WeightedLayer> weighted_;
  Ending alone_;
  Ending fused_;
  std::unique_ptr<Layer> separate_add_;
};

/// The Add that alone reads `sums`, if its other operand may well have the same shape.
NodeId FindResidual(const Lowering& lowering, TensorId sums) {
  const NodeId id = lowering.uses.OnlyReader(sums);
  if (!lowering.IsFree(id)) return kNone;
  const Node& add = lowering.graph.nodes[id];
  const Binary* binary = add.op.As<Binary>();
  if (!binary || binary->kind != BinaryKind::kAdd) return kNone;
  const Tensor& a = lowering[add.inputs[0]];
  const Tensor& b = lowering[add.inputs[1]];
  return IsFloat32(a) && IsFloat32(b) && IsFloat32(lowering[add.outputs[0]]) && MayBeEqual(a.shape, b.shape) ? id
                                                                                                             : kNone;
}

}  // namespace

std::unique_ptr<Layer> LowerProduct(Lowering& lowering, const Node& node) {
  const Graph& graph = lowering.graph;
  if (!HasConstantWeights(graph, node)) return nullptr;
  const bool is_float = IsFloat32(graph[node.inputs[0]]);
  if (!is_float && node.op.traits().reads == Reads::kValues && !HasIntegerKernel(graph, node)) return nullptr;

  const bool is_depthwise = IsDepthwise(graph, node);
  std::unique_ptr<WeightedLayer> weighted = is_depthwise ? MakeDepthwise(lowering, node) : MakeWinograd(lowering, node);
  auto layer = std::make_unique<ProductLayer>(graph, node, weighted ? std::move(weighted) : MakeDirect(lowering, node));
  graph[node.inputs[1]].data.Evict();
  if (const NodeId add = is_float && !is_depthwise ? FindResidual(lowering, node.outputs[0]) : kNone; add != kNone) {
    lowering.Absorb(add);
    layer->AddResidual(lowering, graph.nodes[add]);
  }
  return layer;
}

}  // namespace triga::cpu
