#include "drivers/cpu/lowering.h"

#include "ir/ops/conversion.h"
#include "ir/ops/reshaping.h"

namespace triga::cpu {
namespace {

constexpr Lowerer* kLowerers[] = {LowerProduct, LowerBlockMatMul, LowerAppend,    LowerBatchedMatMul, LowerAttention,
                                  LowerTable,   LowerChain,       LowerPool,      LowerReduce,        LowerResize,
                                  LowerSoftmax, LowerNormalize,   LowerRecurrent, LowerCopy};

class FunctionLayer final : public Layer {
 public:
  FunctionLayer(Binder bind, LineBinder bind_lines) : bind_(std::move(bind)), bind_lines_(std::move(bind_lines)) {}

  Work Bind(const Binding& binding) const override { return bind_(binding); }
  std::optional<LineWork> BindLines(const Binding& binding) const override {
    return bind_lines_ ? bind_lines_(binding) : std::nullopt;
  }

 private:
  Binder bind_;
  LineBinder bind_lines_;
};

}  // namespace

bool IsAlias(const Node& node) { return IsReshaping(node.op) || node.op.Is<Reinterpret>(); }

std::unique_ptr<Layer> MakeLayer(std::string name, const Node& node, Binder bind, LineBinder bind_lines) {
  auto layer = std::make_unique<FunctionLayer>(std::move(bind), std::move(bind_lines));
  layer->name = std::move(name);
  layer->inputs = node.inputs;
  layer->outputs = node.outputs;
  return layer;
}

Lowering::Lowering(const Graph& region, const ShapeResolver& resolver, const Kernels& kernel_table, WeightStore& store,
                   ThreadPool& pool)
    : graph(region), uses(region), kernels(kernel_table), weights(store), threads(pool), resolver_(resolver) {
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    taken_.push_back(resolver.IsResolved(id) || IsAlias(graph.nodes[id]));
  }
}

void Lowering::Absorb(NodeId id) {
  taken_[id] = true;
  fused_[id] = !absorbed_.empty();
  absorbed_.push_back(id);
}

std::unique_ptr<Layer> Lowering::Lower(NodeId id) {
  const Node& node = graph.nodes[id];
  Absorb(id);
  std::unique_ptr<Layer> layer;
  for (Lowerer* lowerer : kLowerers) {
    if (!layer) layer = lowerer(*this, node);
  }
  if (!layer) {
    layer = MakeLayer(fmt::format("reference {}", node.op.name()), node,
                      [&node](const Binding& binding) { return ReferenceWork(node, binding); });
  }
  layer->stacks = MethodOf(node).stacks;
  layer->nodes = std::exchange(absorbed_, {});
  std::sort(layer->nodes.begin(), layer->nodes.end());
  std::erase(layer->inputs, kNone);
  return layer;
}

std::vector<std::unique_ptr<Layer>> Lowering::LowerAll() {
  std::vector<std::unique_ptr<Layer>> by_place(graph.nodes.size());
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    if (!IsFree(id)) continue;
    std::unique_ptr<Layer> layer = Lower(id);
    by_place[layer->nodes.back()] = std::move(layer);
  }

  // A layer that reads through a Transpose or a Slice may leave that node's own copy with no reader.
  std::vector<bool> needed(graph.tensors.size());
  for (const TensorId output : graph.outputs) needed[output] = true;
  for (NodeId id = static_cast<NodeId>(graph.nodes.size()) - 1; id >= 0; --id) {
    const Node& node = graph.nodes[id];
    if (IsAlias(node) && !resolver_.IsResolved(id) && needed[node.outputs[0]]) needed[node.inputs[0]] = true;
    std::unique_ptr<Layer>& layer = by_place[id];
    if (!layer) continue;
    if (std::none_of(layer->outputs.begin(), layer->outputs.end(), [&](TensorId out) -> bool { return needed[out]; })) {
      layer = nullptr;
      continue;
    }
    for (const TensorId input : layer->inputs) needed[input] = true;
  }
  std::erase(by_place, nullptr);
  return by_place;
}

}  // namespace triga::cpu
