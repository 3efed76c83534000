#include "ir/builder.h"

#include <algorithm>

#include "ir/elements.h"
#include "ir/fit.h"
#include "ir/interpreter.h"
#include "ir/moved_quantization.h"
#include "ir/op_definition.h"
#include "ir/ops/conversion.h"
#include "ir/ops/reshaping.h"
#include "ir/ops/rules.h"
#include "ir/partial_values.h"
#include "ir/reference_cost.h"

namespace triga {
namespace {

using PartlyKnown = std::unordered_map<TensorId, Array>;

/// So few that even a million nodes are soon folded. The passes fold what takes more.
constexpr double kMostEagerSteps = kMaxShortTensor * kMaxShortTensor;

bool IsShortAndPlain(const Tensor& tensor) { return IsShort(tensor.shape) && !tensor.quantization; }

bool AllOf(const Graph& graph, const std::vector<TensorId>& ids, bool (*holds)(const Tensor&)) {
  return std::all_of(ids.begin(), ids.end(), [&](TensorId id) { return id == kNone || holds(graph[id]); });
}

/// The lengths of a shape, as partly known values.
std::optional<Array> LengthsOf(const Shape& shape) {
  if (!shape.ranked()) return std::nullopt;
  Ints lengths(shape.begin(), shape.end());
  std::replace(lengths.begin(), lengths.end(), kUnknown, kUnknownElement);
  return Array::Of({shape.rank()}, lengths);
}

/// What can be known of the result of a node that computes on short integer tensors.
std::optional<Array> PartialResult(const Graph& graph, const PartlyKnown& partly_known, const Node& node) {
  if (node.op.Is<ShapeOf>()) return LengthsOf(graph[node.inputs[0]].shape);
  const auto is_short_integer = [](const Tensor& tensor) { return IsShortAndPlain(tensor) && !IsFloat(tensor.dtype); };
  if (!AllOf(graph, node.inputs, is_short_integer) || !AllOf(graph, node.outputs, is_short_integer))
    return std::nullopt;

  std::vector<Array> storage;
  std::vector<TensorView> inputs(node.inputs.size());
  std::vector<TensorView> values(node.inputs.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (node.inputs[index] == kNone) continue;
    const Tensor& tensor = graph[node.inputs[index]];
    inputs[index] = tensor.type();
    if (const auto found = partly_known.find(node.inputs[index]); found != partly_known.end()) {
      values[index] = found->second.view();
    } else {
      const Ints elements = tensor.constant() ? ToInts(tensor.view()) : Ints(tensor.shape.elements(), kUnknownElement);
      values[index] = storage.emplace_back(Array::Of(tensor.shape, elements)).view();
    }
  }
  return EvaluatePartly(node, inputs, values, graph[node.outputs[0]].type());
}

/// Makes constants of the outputs of a node whose inputs are all constants.
void EvaluateInPlace(Graph& graph, const Node& node) {
  std::vector<TensorView> inputs;
  for (const TensorId id : node.inputs) inputs.push_back(id == kNone ? TensorView{} : graph[id].view());
  std::vector<Array> results;
  std::vector<TensorView> outputs;
  for (const TensorId id : node.outputs)
    outputs.push_back(results.emplace_back(graph[id].dtype, graph[id].shape).view());
  EvaluateNode(node, inputs, outputs);
  for (size_t index = 0; index < results.size(); ++index) {
    graph[node.outputs[index]].data = Blob(std::move(results[index]).Release());
  }
}

void RequireLengths(DType dtype, const Shape& shape) {
  if (std::any_of(shape.begin(), shape.end(), [](int64_t length) { return length < kUnknown; })) {
    InvalidModel("the shape {} has a negative length", shape);
  }
  CheckSize({dtype, shape});
}

}  // namespace

TensorId Builder::Input(std::string name, DType dtype, const Shape& shape) {
  RequireLengths(dtype, shape);
  return graph_.inputs.emplace_back(graph_.AddTensor({.name = std::move(name), .dtype = dtype, .shape = shape}));
}

TensorId Builder::Constant(DType dtype, const Shape& shape, Blob data) {
  RequireLengths(dtype, shape);
  const TensorView type{dtype, shape};
  if (data.size() != type.bytes()) InvalidModel("{} takes {} bytes, but has {}", type, type.bytes(), data.size());
  return graph_.AddTensor({.dtype = dtype, .shape = shape, .data = data ? std::move(data) : Blob::Copy({})});
}

TensorId Builder::Constant(Array array) {
  const TensorView type = array.view();
  const TensorId id = Constant(type.dtype, type.shape, Blob(std::move(array).Release()));
  if (type.quantization) graph_[id].quantization = std::make_shared<const Quantization>(*type.quantization);
  return id;
}

TensorId Builder::Scalar(DType dtype, double value) {
  Array array(dtype, {});
  CastElements({DType::kFloat64, {}, &value}, array.view());
  return Constant(std::move(array));
}

TensorId Builder::Vector(const Ints& values) { return Constant(Array::Of({std::ssize(values)}, values)); }

TensorId Builder::Add(const Op& op, std::vector<TensorId> inputs) { return Add(op, std::move(inputs), 1)[0]; }

std::vector<TensorId> Builder::Add(const Op& op, std::vector<TensorId> inputs, size_t outputs) {
  Node node{op, std::move(inputs), {}, origins_};
  std::vector<Tensor> tensors = InferOutputs(node, std::vector<Tensor>(outputs));
  for (size_t index = 0; index < outputs; ++index) node.outputs.push_back(graph_.AddTensor({}));
  std::vector<TensorId> ids = node.outputs;
  Place(std::move(node), std::move(tensors));
  return ids;
}

void Builder::Append(Node node) {
  if (node.origins.empty()) node.origins = origins_;
  std::vector<Tensor> tensors;
  for (const TensorId id : node.outputs) tensors.push_back(graph_[id]);
  tensors = InferOutputs(node, std::move(tensors));
  Place(std::move(node), std::move(tensors));
}

std::vector<Tensor> Builder::InferOutputs(const Node& node, std::vector<Tensor> outputs) const {
  std::vector<TensorView> inputs(node.inputs.size());
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (node.inputs[index] == kNone) continue;
    const Tensor& tensor = graph_[node.inputs[index]];
    CheckQuantization(tensor);
    inputs[index] = tensor.type();
    if (!IsShapeOperand(node.op, index) || !IsShort(tensor.shape)) continue;
    const auto found = partly_known_.find(node.inputs[index]);
    const bool holds_indices = tensor.dtype == DType::kInt32 || tensor.dtype == DType::kInt64;
    inputs[index] = holds_indices && found != partly_known_.end() ? found->second.view() : tensor.view();
  }

  std::vector<TensorView> types;
  for (const Tensor& output : outputs) types.push_back(output.type());
  InferOp(node.op, inputs, types);
  for (size_t index = 0; index < outputs.size(); ++index) {
    Tensor& output = outputs[index];
    output.dtype = types[index].dtype;
    output.shape = types[index].shape;
    output.data = {};
    if (node.op.traits().reads == Reads::kElements) {
      auto moved = MovedQuantization(graph_, node, output.shape);
      if (output.quantization && !SameQuantization(moved.get(), output.quantization.get())) {
        Unsupported("its output must have the quantization of its input");
      }
      output.quantization = std::move(moved);
    } else if (!output.quantization && types[index].quantization) {
      output.quantization = std::make_shared<const Quantization>(*types[index].quantization);
    }
    CheckQuantization(output);
  }
  return outputs;
}

void Builder::Place(Node node, std::vector<Tensor> outputs) {
  for (size_t index = 0; index < outputs.size(); ++index) {
    graph_[node.outputs[index]] = std::move(outputs[index]);
    partly_known_.erase(node.outputs[index]);
  }
  try {
    if (Fold(node)) return;
  } catch (const Error&) {
    // A fault such as a division by zero is reported if and when the node runs, which in a branch may be never.
  }
  graph_.nodes.push_back(std::move(node));
}

/// Notes what is known of the node's results. Returns whether they became constants.
bool Builder::Fold(const Node& node) {
  if (node.op.dynamic() || node.op.Is<Quantize>() || node.op.Is<Reinterpret>()) return false;
  if (!AllOf(graph_, node.outputs, IsShortAndPlain)) return false;
  if (AllOf(graph_, node.inputs, [](const Tensor& tensor) { return tensor.constant() && IsShortAndPlain(tensor); })) {
    if (ExtraReferenceSteps(graph_, node) > kMostEagerSteps) return false;
    EvaluateInPlace(graph_, node);
    return true;
  }

  std::optional<Array> values = PartialResult(graph_, partly_known_, node);
  if (!values) return false;
  const std::span elements = values->view().span<int64_t>();
  const int64_t gaps = std::count(elements.begin(), elements.end(), kUnknownElement);
  if (gaps > 0) {
    if (gaps < std::ssize(elements)) partly_known_[node.outputs[0]] = std::move(*values);
    return false;
  }
  Tensor& output = graph_[node.outputs[0]];
  Array constant(output.dtype, output.shape);
  CastElements(values->view(), constant.view());
  output.data = Blob(std::move(constant).Release());
  return true;
}

}  // namespace triga
