#include "compiler/quantize/block_weights.h"

#include <map>
#include <utility>

#include "base/error.h"
#include "compiler/quantize/float_graph.h"
#include "compiler/quantize/layer.h"
#include "ir/ops/conversion.h"
#include "ir/ops/indexing.h"
#include "ir/ops/matmul.h"
#include "passes/cleanup.h"

namespace triga::quantize {
namespace {

class BlockQuantizer {
 public:
  BlockQuantizer(Graph& graph, BlockFormat format) : graph_(graph), builder_(graph), format_(format) {}

  /// Returns whether the graph now has any weights in blocks.
  bool Run() {
    bool any = false;
    for (Node& node : std::exchange(graph_.nodes, {})) {
      node.op = WithChangedBodies(node.op, [&](Graph& body) { any |= BlockQuantizer(body, format_).Run(); });
      builder_.SetOrigins(node.origins);
      const MatMul* product = node.op.As<MatMul>();
      const Gather* gather = node.op.As<Gather>();
      if (product && WeightedLayer::Of(graph_, node) && Depth(node.inputs[1], product->transpose_b) >= format_.block) {
        AddProduct(node, *product);
      } else if (ReadsTable(graph_, node) && (gather->axis == 0 || gather->axis == -2) && gather->batch_axes == 0 &&
                 Depth(node.inputs[0], true) >= format_.block) {
        AddLookUp(node);
      } else {
        any |= node.op.Is<BlockMatMul>();
        builder_.Append(std::move(node));
      }
    }
    passes::Compact(graph_);
    return any || !copies_.empty();
  }

 private:
  struct Constants {
    Expr codes;
    Expr scales;
  };

  int64_t Depth(TensorId matrix, bool transposed) const { return graph_[matrix].shape[transposed ? 1 : 0]; }

  /// One copy for each matrix, so that a table which is also the last layer's weights stays shared.
  Constants BlocksOf(TensorId matrix, bool transposed, const Node& node) {
    const auto [found, is_new] = copies_.try_emplace({matrix, transposed});
    if (!is_new) return found->second;
    try {
      BlockWeights weights = QuantizeBlocks(graph_[matrix].view(), transposed, format_);
      graph_[matrix].data.Evict();
      return found->second = {{builder_, builder_.Constant(std::move(weights.codes))},
                              {builder_, builder_.Constant(std::move(weights.scales))}};
    } catch (const Error& error) {
      throw error.At(ToString(node));
    }
  }

  void AddProduct(const Node& node, const MatMul& product) {
    const auto [codes, scales] = BlocksOf(node.inputs[1], product.transpose_b, node);
    const BlockMatMul op{format_.bits, true};
    const std::vector<TensorId> operands = {node.inputs[0], codes.id(), scales.id(), kNone, node.input(2)};
    if (product.activation.identity()) return builder_.Append({op, operands, node.outputs, node.origins});
    builder_.Append({Unary{product.activation}, {builder_.Add(op, operands)}, node.outputs, node.origins});
  }

  void AddLookUp(const Node& node) {
    const auto [codes, scales] = BlocksOf(node.inputs[0], true, node);
    const Expr indices(builder_, node.inputs[1]);
    const int64_t width = Depth(node.inputs[0], true);
    Expr rows = DecodeBlocks(codes.Gathered(0, indices), scales.Gathered(0, indices), {}, format_.bits);
    if (width % format_.block != 0) rows = rows.Sliced(-1, 0, width);
    builder_.Append({Cast{}, {rows.id()}, node.outputs, node.origins});
  }

  Graph& graph_;
  Builder builder_;
  BlockFormat format_;
  std::map<std::pair<TensorId, bool>, Constants> copies_;
};

}  // namespace

void QuantizeWeightBlocks(Graph& graph, BlockFormat format) {
  if (BlockQuantizer(graph, format).Run()) return;
  InvalidArgument(
      "the model has no matrix product or table whose weights fill a block of {}; quantize it to int8 instead",
      format.block);
}

}  // namespace triga::quantize
