#include "device/plugin/graph_view.h"

#include "device/outline.h"

namespace triga::plugin {
namespace {

static_assert(TRIGA_DRIVER_UNKNOWN == kUnknown && TRIGA_DRIVER_OMITTED == kNone);
static_assert(TRIGA_DRIVER_BOOL == static_cast<int>(DType::kBool));

void ShowShape(const Shape& shape, DType dtype, triga_driver_tensor& view) {
  view.rank = shape.ranked() ? shape.rank() : TRIGA_DRIVER_UNKNOWN;
  view.shape = shape.begin();
  view.bytes = shape.known() ? TensorView{dtype, shape}.bytes() : 0;
}

void Show(const Tensor& tensor, Weights weights, triga_driver_tensor& view) {
  view.name = tensor.name.c_str();
  view.type = static_cast<int32_t>(tensor.dtype);
  ShowShape(tensor.shape, tensor.dtype, view);
  view.is_constant = tensor.constant();
  if (tensor.constant() && (weights == Weights::kShown || !IsLargeConstant(tensor.data.size()))) {
    view.data = tensor.view().data;
  }
  if (const Quantization* quantization = tensor.quantization.get()) {
    view.quantized_axis = quantization->axis;
    view.scale_count = quantization->scales.size();
    view.scales = quantization->scales.data();
    view.zero_points = quantization->zero_points.data();
  }
}

/// The pointer tells a list's type, so an empty list needs one too.
template <class T>
const T* NeverNull(const std::vector<T>& values) {
  static constexpr T kNothing = 0;
  return values.empty() ? &kNothing : values.data();
}

/// A body is shown by its name alone.
void Show(const Attribute& attribute, triga_driver_attribute& view) {
  view.name = attribute.name.c_str();
  view.count = 1;
  view.integers = std::get_if<int64_t>(&attribute.value);
  view.floats = std::get_if<float>(&attribute.value);
  if (const auto* integers = std::get_if<Ints>(&attribute.value)) {
    view.count = integers->size();
    view.integers = NeverNull(*integers);
  } else if (const auto* floats = std::get_if<std::vector<float>>(&attribute.value)) {
    view.count = floats->size();
    view.floats = NeverNull(*floats);
  } else if (const auto* text = std::get_if<std::string>(&attribute.value)) {
    view.text = text->c_str();
  } else if (view.integers == nullptr && view.floats == nullptr) {
    view.text = "";
  }
}

}  // namespace

GraphView::NodeStorage::NodeStorage(const Node& node)
    : op(node.op.name()), name(ToString(node)), attributes(AttributesOf(node.op)), views(attributes.size()) {
  for (size_t i = 0; i < attributes.size(); ++i) Show(attributes[i], views[i]);
}

GraphView::GraphView(const Graph& graph, Weights weights)
    : tensors_(graph.tensors.size()),
      nodes_(graph.nodes.size()),
      view_{.size = sizeof(triga_driver_graph),
            .tensor_count = graph.tensors.size(),
            .tensors = tensors_.pointers(),
            .node_count = graph.nodes.size(),
            .nodes = nodes_.pointers(),
            .input_count = graph.inputs.size(),
            .inputs = graph.inputs.data(),
            .output_count = graph.outputs.size(),
            .outputs = graph.outputs.data()} {
  for (size_t i = 0; i < graph.tensors.size(); ++i) Show(graph.tensors[i], weights, tensors_[i]);
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& node = graph.nodes[i];
    const NodeStorage& storage = node_storage_.emplace_back(node);
    nodes_[i] = {.size = sizeof(triga_driver_node),
                 .op = storage.op.c_str(),
                 .name = storage.name.c_str(),
                 .input_count = node.inputs.size(),
                 .inputs = node.inputs.data(),
                 .output_count = node.outputs.size(),
                 .outputs = node.outputs.data(),
                 .attribute_count = storage.attributes.size(),
                 .attributes = storage.views.pointers()};
  }
}

GraphView::GraphView(const GraphView& symbolic, std::span<const TensorView> actual)
    : tensors_(actual.size()), nodes_(0), view_(symbolic.view_) {
  for (size_t i = 0; i < actual.size(); ++i) {
    triga_driver_tensor& tensor = tensors_[i] = *view_.tensors[i];
    if (tensor.is_constant) continue;
    ShowShape(actual[i].shape, actual[i].dtype, tensor);
    tensor.data = actual[i].data;
  }
  view_.tensors = tensors_.pointers();
}

}  // namespace triga::plugin
