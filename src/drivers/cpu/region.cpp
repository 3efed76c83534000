#include "drivers/cpu/region.h"

#include "drivers/cpu/decompose.h"
#include "drivers/cpu/layers/append.h"
#include "drivers/cpu/lowering.h"
#include "drivers/cpu/nesting.h"
#include "drivers/cpu/program.h"
#include "ir/ops/indexing.h"
#include "ir/ops/rules.h"

namespace triga::cpu {
namespace {

/// Packing pads the weights, and Winograd's are up to eight times as large. Memory that is never touched costs nothing.
size_t MostPackedBytes(const Graph& graph) {
  size_t bytes = 0;
  for (const Tensor& tensor : graph.tensors) bytes += (IsFloat32(tensor) ? 4 : 8) * tensor.data.size();
  return bytes;
}

class Region final : public PreparedRegion {
 public:
  Region(const Graph& region, const Kernels& kernels, const PrepareOptions& options)
      : graph_(Decompose(region)),
        resolver_(graph_),
        weights_(options.saved, MostPackedBytes(graph_)),
        program_{graph_, resolver_, kernels, options.threads.size()} {
    Lowering lowering(graph_, resolver_, kernels, weights_, options.threads);
    for (size_t node = 0; node < options.methods.size(); ++node) {
      lowering.methods[region.nodes[node].outputs[0]] = Method::Parse(options.methods[node]);
    }
    lowering.allows_fp16 = options.allow_fp16;
    program_.layers = lowering.LowerAll();
    weights_.Finish();
    FindHomes();
    LoadConstants();
    ReleasePackedConstants();
  }

  std::unique_ptr<BoundRegion> Bind(std::span<const TensorView> inputs) const override {
    return BindProgram(program_, inputs);
  }

  std::vector<Blob> Save() const override { return weights_.Save(); }

  std::vector<Growth> Growths() const override { return FindGrowths(graph_); }

 private:
  void FindHomes() {
    std::vector<Home>& homes = program_.homes;
    for (TensorId id = 0; id < std::ssize(graph_.tensors); ++id) {
      homes.push_back({graph_[id].constant() ? Home::kConstant : Home::kArena, id});
    }
    for (int index = 0; index < std::ssize(graph_.inputs); ++index) {
      homes[graph_.inputs[index]] = {Home::kInput, graph_.inputs[index], index};
    }
    for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      const Node& node = graph_.nodes[id];
      if (resolver_.IsResolved(id)) {
        for (const TensorId output : node.outputs) homes[output].kind = Home::kResolved;
      } else if (IsAlias(node)) {
        homes[node.outputs[0]].root = homes[node.inputs[0]].root;
      }
    }
    program_.nests = FindNests(program_);
    for (TensorId id = 0; id < std::ssize(graph_.tensors); ++id) {
      if (const TensorId whole = program_.nests[id].whole; whole != kNone) homes[id].root = homes[whole].root;
    }
    for (int layer = 0; layer < std::ssize(program_.layers); ++layer) {
      for (const TensorId input : program_.layers[layer]->inputs) homes[homes[input].root].last_reader = layer;
    }
    for (int index = 0; index < std::ssize(graph_.outputs); ++index) {
      Home& home = homes[homes[graph_.outputs[index]].root];
      home.last_reader = static_cast<int>(program_.layers.size());
      if (home.kind == Home::kArena) home = {Home::kOutput, home.root, index, home.last_reader};
    }
  }

  void LoadConstants() {
    const Uses uses(graph_);
    for (TensorId id = 0; id < std::ssize(graph_.tensors); ++id) {
      Home& home = program_.homes[id];
      if (home.kind != Home::kConstant || home.last_reader < 0) continue;
      // Gather moves bytes, so a table of embeddings stays in the file, aligned or not, and only rows in use are read.
      const std::vector<NodeId>& readers = uses.readers(id);
      const bool is_table = std::all_of(readers.begin(), readers.end(), [&](NodeId reader) {
        const Node& node = graph_.nodes[reader];
        return node.op.Is<Gather>() && node.inputs[1] != id && graph_[node.inputs[1]].shape.rank() > 0;
      });
      home.constant = graph_[id].data.Aligned(is_table ? 1 : SizeOf(graph_[id].dtype));
      if (is_table) graph_[id].data.Evict();
    }
  }

  /// Lets go of the weights that only packing needed, which may be large and on the heap.
  void ReleasePackedConstants() {
    std::vector<bool> shapes_need(graph_.tensors.size());
    for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      const Node& node = graph_.nodes[id];
      for (size_t index = 0; index < node.inputs.size(); ++index) {
        const bool is_needed = resolver_.IsResolved(id) || IsShapeOperand(node.op, index);
        if (is_needed && node.inputs[index] != kNone) shapes_need[node.inputs[index]] = true;
      }
    }
    for (TensorId id = 0; id < std::ssize(graph_.tensors); ++id) {
      if (!graph_[id].constant() || shapes_need[id] || program_.homes[id].last_reader >= 0) continue;
      graph_[id].data.Evict();
      graph_[id].data = Blob::Copy({});
    }
  }

  Graph graph_;
  ShapeResolver resolver_;
  WeightStore weights_;
  Program program_;
};

}  // namespace

std::unique_ptr<PreparedRegion> PrepareRegion(const Graph& region, const Kernels& kernels,
                                              const PrepareOptions& options) {
  return std::make_unique<Region>(region, kernels, options);
}

}  // namespace triga::cpu
