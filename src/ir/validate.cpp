#include "ir/attributes.h"
#include "ir/builder.h"
#include "ir/fit.h"
#include "ir/interpreter.h"
#include "ir/moved_quantization.h"
#include "ir/ops/rules.h"

namespace triga {
namespace {

void CheckTensor(const Tensor& tensor) {
  if (tensor.dtype == DType::kNone || tensor.dtype > DType::kBool) {
    InvalidModel("the tensor \"{}\" has the unknown type {}", tensor.name, static_cast<int>(tensor.dtype));
  }
  for (const int64_t length : tensor.shape) {
    if (length < kUnknown) InvalidModel("the tensor \"{}\" has the shape {}", tensor.name, tensor.shape);
  }
  CheckSize(tensor.type());
  if (tensor.constant() && tensor.data.size() != tensor.type().bytes()) {
    InvalidModel("the constant \"{}\" is {}, but has {} bytes", tensor.name, tensor.type(), tensor.data.size());
  }
  CheckQuantization(tensor);
}

/// Follows which tensors have been given a value so far.
class Definitions {
 public:
  explicit Definitions(const Graph& graph) {
    for (const Tensor& tensor : graph.tensors) defined_.push_back(tensor.constant());
  }

  void Define(TensorId id) {
    if (IsDefined(id)) InvalidModel("tensor {} is given a value twice", id);
    defined_[id] = true;
  }

  void Use(TensorId id) const {
    if (!IsDefined(id)) InvalidModel("tensor {} is read before it has a value", id);
  }

 private:
  bool IsDefined(TensorId id) const {
    if (id < 0 || id >= std::ssize(defined_)) InvalidModel("there is no tensor {} among {}", id, defined_.size());
    return defined_[id];
  }

  std::vector<bool> defined_;
};

void CheckOrder(const Graph& graph) {
  Definitions definitions(graph);
  for (const TensorId input : graph.inputs) definitions.Define(input);
  for (const Node& node : graph.nodes) {
    for (const TensorId input : node.inputs) {
      if (input != kNone) definitions.Use(input);
    }
    for (const TensorId output : node.outputs) definitions.Define(output);
  }
  for (const TensorId output : graph.outputs) definitions.Use(output);
}

void CheckShapeRule(const Graph& graph, const Node& node) {
  std::vector<TensorView> inputs(node.inputs.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (node.inputs[index] == kNone) continue;
    const Tensor& tensor = graph[node.inputs[index]];
    inputs[index] = IsShapeOperand(node.op, index) && IsShort(tensor.shape) ? tensor.view() : tensor.type();
  }
  std::vector<TensorView> outputs;
  for (const TensorId output : node.outputs) outputs.push_back(graph[output].type());
  InferNode(node, inputs, outputs);
  CheckOutputsFit(graph, node, outputs);
  if (node.op.traits().reads != Reads::kElements) return;
  const TensorView& output = outputs[0];
  if (!SameQuantization(MovedQuantization(graph, node, graph[node.outputs[0]].shape).get(), output.quantization)) {
    InvalidModel("{}: its output must have the quantization of its input", node);
  }
}

void ValidateAtDepth(const Graph& graph, int depth) {
  if (depth > kMaxNesting) Fail(ErrorCode::kLimit, "control flow is nested more than {} deep", kMaxNesting);
  for (const Tensor& tensor : graph.tensors) CheckTensor(tensor);
  CheckOrder(graph);
  for (const Node& node : graph.nodes) {
    for (const auto& body : BodiesOf(node.op)) {
      if (body) ValidateAtDepth(*body, depth + 1);
    }
    CheckShapeRule(graph, node);
  }
}

}  // namespace

void Validate(const Graph& graph) { ValidateAtDepth(graph, 0); }

}  // namespace triga
