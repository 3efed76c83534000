#include "formats/onnx/writer.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "formats/onnx/writer/emitter.h"
#include "ir/attributes.h"

namespace triga::onnx {
namespace {

/// The newest opset that NPU compilers commonly take, and the first with 16-bit quantization.
constexpr int64_t kUsualOpset = 19;
constexpr int64_t kWideQuantizationOpset = 21;

bool HasWideQuantization(const Graph& graph) {
  const auto is_wide = [](const Tensor& tensor) { return tensor.quantization && SizeOf(tensor.dtype) == 2; };
  bool found = std::any_of(graph.tensors.begin(), graph.tensors.end(), is_wide);
  for (const Node& node : graph.nodes) {
    for (const auto& body : BodiesOf(node.op)) found = found || HasWideQuantization(*body);
  }
  return found;
}

}  // namespace

std::string Write(const Model& model) {
  if (!model.states.empty()) Unsupported("the model keeps state between runs, which ONNX cannot; write a package");
  const Graph& graph = model.graph;
  Document document{.opset = HasWideQuantization(graph) ? kWideQuantizationOpset : kUsualOpset,
                    .metadata = model.metadata};
  Emitter emitter(document, graph);
  std::map<std::string, Ref> ports;
  std::set<Ref> named;
  for (size_t index = 0; index < graph.inputs.size(); ++index) {
    const Port& port = model.inputs[index];
    const Ref ref = ports[port.name] = document.NewValue(port.name);
    named.insert(ref);
    emitter.Bind(graph.inputs[index], ref);
    emitter.draft().inputs.push_back({ref, graph[graph.inputs[index]], port.axis_names});
  }
  emitter.EmitNodes();
  for (size_t index = 0; index < graph.outputs.size(); ++index) {
    const Port& port = model.outputs[index];
    const TensorId id = graph.outputs[index];
    Ref ref = emitter.Stored(id);
    const auto namesake = ports.find(port.name);
    if (namesake == ports.end() || namesake->second != ref) {
      // A value has one name, so one that is a port already needs a copy.
      if (graph.IsConstant(id) || named.contains(ref)) ref = emitter.Add("Identity", {ref});
      document.NameOf(ref) = port.name;
      named.insert(ports[port.name] = ref);
    }
    emitter.draft().outputs.push_back({ref, graph[id], port.axis_names});
  }
  return Encode(std::move(document), emitter.draft());
}

}  // namespace triga::onnx
