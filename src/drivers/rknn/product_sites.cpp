#include "drivers/rknn/product_sites.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/rknn/node_view.h"

namespace triga::rknn {
namespace {

constexpr int32_t kNoNode = -1;
constexpr std::string_view kKnownAttributes[] = {"transpose_b", "function", "alpha", "beta"};

bool IsFloatOrQuantizedByte(const triga_driver_tensor& tensor) {
  const bool is_byte = tensor.type == TRIGA_DRIVER_INT8 || tensor.type == TRIGA_DRIVER_UINT8;
  return tensor.type == TRIGA_DRIVER_FLOAT32 || tensor.type == TRIGA_DRIVER_FLOAT16 ||
         (is_byte && tensor.scale_count == 1);
}

/// Follows tensors that link two nodes and nothing else.
class Chains {
 public:
  explicit Chains(const triga_driver_graph& graph)
      : graph_(graph), writers_(graph.tensor_count, kNoNode), readers_(writers_), uses_(graph.tensor_count) {
    for (int32_t index = 0; index < graph.node_count; ++index) {
      const triga_driver_node& node = *graph.nodes[index];
      for (const int32_t output : std::span(node.outputs, node.output_count)) writers_[output] = index;
      for (const int32_t input : std::span(node.inputs, node.input_count)) {
        if (input == TRIGA_DRIVER_OMITTED) continue;
        readers_[input] = index;
        ++uses_[input];
      }
    }
    for (const int32_t output : std::span(graph.outputs, graph.output_count)) uses_[output] += 2;
  }

  /// No two sites that it gives share a node.
  ProductSite Around(int32_t product) {
    ProductSite site{{product}, {Input(product)}, {Output(product)}};
    if (const int32_t cast = Writer(site.a.tensor, "Cast"); cast != kNoNode && Widens(cast)) {
      site.nodes.push_back(cast);
      site.a.tensor = Input(cast);
    }
    const int32_t join = Writer(site.a.tensor, "Reshape");
    if (const int32_t swap = join == kNoNode ? kNoNode : Writer(Input(join), "Transpose"); swap != kNoNode) {
      if (const int64_t width = SlabWidth(swap, join, Input(join), site.a.tensor)) {
        site.nodes.insert(site.nodes.end(), {swap, join});
        site.a = {Input(swap), width};
      }
    }
    const int32_t split = Reader(site.c.tensor, "Reshape");
    if (const int32_t swap = split == kNoNode ? kNoNode : Reader(Output(split), "Transpose"); swap != kNoNode) {
      if (const int64_t width = SlabWidth(swap, split, Output(split), site.c.tensor)) {
        site.nodes.insert(site.nodes.end(), {split, swap});
        site.c = {Output(swap), width};
      }
    }
    ++uses_[site.c.tensor];
    return site;
  }

 private:
  int32_t Input(int32_t node) const { return graph_.nodes[node]->inputs[0]; }
  int32_t Output(int32_t node) const { return graph_.nodes[node]->outputs[0]; }
  NodeView View(int32_t node) const { return {graph_, *graph_.nodes[node]}; }

  int32_t Linked(int32_t tensor, int32_t node, std::string_view op) const {
    return uses_[tensor] == 1 && node != kNoNode && graph_.nodes[node]->op == op ? node : kNoNode;
  }
  int32_t Writer(int32_t tensor, std::string_view op) const { return Linked(tensor, writers_[tensor], op); }
  int32_t Reader(int32_t tensor, std::string_view op) const { return Linked(tensor, readers_[tensor], op); }

  bool Widens(int32_t cast) const {
    const NodeView view = View(cast);
    return !view.input(0)->is_constant && view.input(0)->type == TRIGA_DRIVER_FLOAT16 &&
           view.output().type == TRIGA_DRIVER_FLOAT32;
  }

  /// Where `transpose` swaps M with the slabs, and `reshape` lies between `cut` [M, slabs, width] and `rows`; else 0.
  int64_t SlabWidth(int32_t transpose, int32_t reshape, int32_t cut, int32_t rows) const {
    const triga_driver_tensor& slabs = *graph_.tensors[cut];
    const triga_driver_tensor& matrix = *graph_.tensors[rows];
    const bool fits = std::ranges::equal(View(transpose).Integers("permutation"), std::array{1, 0, 2}) &&
                      !View(transpose).input(0)->is_constant && View(reshape).ConstantFrom(1) && slabs.rank == 3 &&
                      matrix.rank == 2 && slabs.scale_count == 0 && slabs.shape[1] > 0 && slabs.shape[2] > 0 &&
                      kProductMultiple % slabs.shape[2] == 0 && slabs.shape[1] * slabs.shape[2] == matrix.shape[1];
    return fits ? slabs.shape[2] : 0;
  }

  const triga_driver_graph& graph_;
  std::vector<int32_t> writers_;
  std::vector<int32_t> readers_;
  std::vector<int> uses_;
};

}  // namespace

std::string ProductRefusal(const Npu& npu, const triga_driver_graph& graph, const triga_driver_node& node) {
  const std::string_view op = node.op;
  if (op != "MatMul" && op != "IntegerMatMul") {
    return fmt::format("without a package from `triga compile --target {}` the NPU does only matrix products",
                       npu.chip().name);
  }
  const NodeView view(graph, node);
  const triga_driver_tensor& a = *view.input(0);
  const triga_driver_tensor& b = *view.input(1);
  if (a.is_constant || !view.ConstantFrom(1) || b.rank != 2 || b.bytes == 0) {
    return "without a program the NPU multiplies only by a constant matrix";
  }
  for (const triga_driver_attribute* attribute : std::span(node.attributes, node.attribute_count)) {
    if (std::ranges::count(kKnownAttributes, attribute->name) == 0)
      return fmt::format("the NPU has no {}", attribute->name);
  }
  if (op == "MatMul") {
    const bool reals = IsFloatOrQuantizedByte(a) && IsFloatOrQuantizedByte(view.output());
    return reals ? "" : "the NPU computes only in fp16 and quantized int8";
  }
  if (!npu.TilingOf(abi::ProductType::kInt8ToInt32)) return "this NPU has no products of int8";
  return b.type == TRIGA_DRIVER_INT8 && !view.input(2) && !view.input(3)
             ? ""
             : "the NPU needs int8 weights, and no zero points";
}

std::vector<ProductSite> FindProductSites(const Npu& npu, const triga_driver_graph& graph) {
  Chains chains(graph);
  std::vector<ProductSite> sites;
  for (int32_t index = 0; index < graph.node_count; ++index) {
    if (ProductRefusal(npu, graph, *graph.nodes[index]).empty()) sites.push_back(chains.Around(index));
  }
  return sites;
}

}  // namespace triga::rknn
