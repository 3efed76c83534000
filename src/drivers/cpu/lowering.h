#pragma once

#include <map>
#include <memory>

#include "drivers/cpu/encoding.h"
#include "drivers/cpu/layer.h"
#include "drivers/cpu/method.h"
#include "drivers/cpu/weight_store.h"

namespace triga::cpu {

/// What a layer needs while it is made from a node.
class Lowering {
 public:
  Lowering(const Graph& region, const ShapeResolver& resolver, const Kernels& kernel_table, WeightStore& store,
           ThreadPool& pool);

  const Tensor& operator[](TensorId id) const { return graph[id]; }

  Method MethodOf(const Node& node) const {
    const auto found = methods.find(node.outputs[0]);
    return found == methods.end() ? Method() : found->second;
  }

  /// Whether the node runs and no layer has taken it yet.
  bool IsFree(NodeId id) const { return id != kNone && !taken_[id]; }

  /// Makes a later node part of the layer being made. Only that layer may read the tensors between them.
  void Absorb(NodeId id);

  /// Whether the node was made part of an earlier node's layer, so that its input may never be written.
  bool IsFused(NodeId id) const { return fused_[id]; }

  /// Every layer that an output depends on, in the order in which they run. Reshapes get none: see IsAlias.
  std::vector<std::unique_ptr<Layer>> LowerAll();

  const Graph& graph;
  const Uses uses;
  const Kernels& kernels;
  WeightStore& weights;
  ThreadPool& threads;
  std::map<TensorId, Method> methods;  ///< By the first output of their nodes.
  bool allows_fp16 = false;

 private:
  std::unique_ptr<Layer> Lower(NodeId id);

  const ShapeResolver& resolver_;
  std::vector<bool> taken_;
  std::vector<bool> fused_ = std::vector<bool>(graph.nodes.size());
  std::vector<NodeId> absorbed_;
};

/// Whether the output of the node is the very memory of its first input.
bool IsAlias(const Node& node);

// Each of these, in layers/, gives null unless its kernels take the node. They are tried in this order.
using Lowerer = std::unique_ptr<Layer>(Lowering& lowering, const Node& node);
Lowerer LowerProduct;
Lowerer LowerBlockMatMul;
Lowerer LowerAppend;
Lowerer LowerBatchedMatMul;
Lowerer LowerAttention;
Lowerer LowerTable;
Lowerer LowerChain;
Lowerer LowerPool;
Lowerer LowerReduce;
Lowerer LowerResize;
Lowerer LowerSoftmax;
Lowerer LowerNormalize;
Lowerer LowerRecurrent;
Lowerer LowerCopy;

using Binder = std::function<Work(const Binding&)>;
using LineBinder = std::function<std::optional<LineWork>(const Binding&)>;

/// A layer for one node, which reads all of its operands and is bound by a function.
std::unique_ptr<Layer> MakeLayer(std::string name, const Node& node, Binder bind, LineBinder bind_lines = nullptr);

}  // namespace triga::cpu
