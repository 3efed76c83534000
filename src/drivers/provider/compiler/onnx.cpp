#include "drivers/provider/compiler/onnx.h"

#include <algorithm>

#include "base/error.h"
#include "drivers/provider/compiler/features.h"
#include "drivers/provider/compiler/forms.h"
#include "formats/onnx/writer.h"
#include "ir/op_definition.h"
#include "ir/ops/elementwise.h"

namespace triga::provider {
namespace {

/// Any value will do, if it is a valid index or bias, and no weight that a compiler could prune.
Blob StandInFor(const triga_driver_tensor& view) {
  const auto dtype = static_cast<DType>(view.type);
  const bool is_weight = IsFloat(dtype) || SizeOf(dtype) <= 2;
  return Blob::Copy(
      std::vector<std::byte>(view.bytes, is_weight && dtype != DType::kBool ? std::byte{0x3c} : std::byte{0}));
}

Tensor TensorOf(const triga_driver_tensor& view) {
  Tensor tensor{.dtype = static_cast<DType>(view.type), .shape = Shape(std::span(view.shape, view.rank))};
  if (view.scale_count > 0) {
    tensor.quantization = std::make_shared<const Quantization>(
        Quantization{.scales = {view.scales, view.scales + view.scale_count},
                     .zero_points = {view.zero_points, view.zero_points + view.scale_count},
                     .axis = view.quantized_axis});
  }
  if (view.is_constant) {
    const auto* data = static_cast<const std::byte*>(view.data);
    tensor.data = data != nullptr ? Blob::Borrow({data, view.bytes}, nullptr) : StandInFor(view);
  }
  return tensor;
}

/// The C struct does not tell a lone number from a list of one.
bool IsListAttribute(std::string_view op, std::string_view name) {
  const OpDefinition& definition = FindDefinition(op);
  const std::shared_ptr<void> defaults = definition.copy(nullptr);
  FieldList list;
  definition.list_fields(defaults.get(), list);
  return std::ranges::any_of(std::move(list).Release(), [&](const Field& field) {
    return field.name == name &&
           (std::holds_alternative<Ints*>(field.member) || std::holds_alternative<std::vector<float>*>(field.member));
  });
}

Attribute AttributeOf(const triga_driver_attribute& view, bool is_list) {
  if (view.text != nullptr) return {view.name, std::string(view.text)};
  if (view.floats != nullptr) {
    return is_list ? Attribute{view.name, std::vector(view.floats, view.floats + view.count)}
                   : Attribute{view.name, view.floats[0]};
  }
  return is_list ? Attribute{view.name, Ints(view.integers, view.integers + view.count)}
                 : Attribute{view.name, view.integers[0]};
}

Op OpOf(const triga_driver_node& node) {
  std::vector<Attribute> attributes;
  for (const triga_driver_attribute* view : std::span(node.attributes, node.attribute_count)) {
    attributes.push_back(AttributeOf(*view, view->count != 1 || IsListAttribute(node.op, view->name)));
  }
  return MakeOp(node.op, attributes);
}

/// Builds a Graph from some nodes of a driver's view.
class Copier {
 public:
  explicit Copier(const triga_driver_graph& view) : view_(view) {}

  TensorId Copy(int32_t id) {
    if (id == TRIGA_DRIVER_OMITTED) return kNone;
    if (!copies_.contains(id)) copies_[id] = graph.AddTensor(TensorOf(*view_.tensors[id]));
    return copies_[id];
  }

  std::vector<TensorId> Copy(const int32_t* ids, size_t count) {
    std::vector<TensorId> copied;
    for (const int32_t id : std::span(ids, count)) copied.push_back(Copy(id));
    return copied;
  }

  const Node& Copy(const triga_driver_node& node) {
    return graph.nodes.emplace_back(
        Node{OpOf(node), Copy(node.inputs, node.input_count), Copy(node.outputs, node.output_count)});
  }

  Graph graph;

 private:
  const triga_driver_graph& view_;
  std::map<int32_t, TensorId> copies_;
};

std::string AsOnnx(Graph graph) {
  RewriteForVendors(graph);
  Model model{std::move(graph)};
  for (size_t index = 0; index < model.graph.inputs.size(); ++index)
    model.inputs.push_back({fmt::format("x{}", index)});
  for (size_t index = 0; index < model.graph.outputs.size(); ++index)
    model.outputs.push_back({fmt::format("y{}", index)});
  return onnx::Write(model);
}

}  // namespace

std::string RegionAsOnnx(const triga_driver_graph& region) {
  Copier copier(region);
  copier.graph.inputs = copier.Copy(region.inputs, region.input_count);
  for (const triga_driver_node* node : std::span(region.nodes, region.node_count)) copier.Copy(*node);
  copier.graph.outputs = copier.Copy(region.outputs, region.output_count);
  return AsOnnx(std::move(copier.graph));
}

std::string NodeAsOnnx(const triga_driver_graph& view, const triga_driver_node& node, const Settings& settings) {
  Copier copier(view);
  Graph& graph = copier.graph;
  graph.outputs = copier.Copy(node).outputs;
  for (const std::string& feature : FeaturesOf(graph, graph.nodes[0])) {
    const std::string reason = settings.Text(fmt::format("avoid.{}", feature));
    if (!reason.empty()) Unsupported("{}", reason);
  }
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    if (graph[id].constant()) continue;
    if (graph[id].shape.elements() == 0) Unsupported("one of its tensors is empty");
    if (std::ranges::count(graph.outputs, id) == 0) graph.inputs.push_back(id);
  }
  return AsOnnx(std::move(graph));
}

std::string SimplestOnnx() {
  Graph graph;
  const Tensor bytes{.dtype = DType::kUint8,
                     .shape = {1, 8},
                     .quantization = std::make_shared<const Quantization>(Quantization{{1}, {0}})};
  graph.inputs = {graph.AddTensor(bytes), graph.AddTensor(bytes)};
  graph.outputs = {graph.AddTensor(bytes)};
  graph.nodes.push_back({Binary{}, graph.inputs, graph.outputs});
  return AsOnnx(std::move(graph));
}

}  // namespace triga::provider
