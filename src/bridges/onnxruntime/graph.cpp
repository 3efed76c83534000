#include "bridges/onnxruntime/graph.h"

#include <cstring>
#include <protozero/pbf_writer.hpp>
#include <set>

#include "bridges/common/boundary.h"
#include "foreign/onnx/fields.h"

namespace triga::bridge {
namespace {

using onnx::AttributeField;
using onnx::AttributeKind;
using onnx::GraphField;
using Writer = protozero::pbf_writer;

constexpr size_t kMostMessageBytes = INT32_MAX;

/// A message of one field that is itself a message, perhaps an empty one.
std::string Wrapped(uint32_t field, const std::string& inner) {
  std::string outer;
  Writer(outer).add_message(field, inner);
  return outer;
}

std::string EncodeValue(const HostValue& value) {
  std::string tensor;
  if (value.shape) {
    std::string axes;
    for (const int64_t length : *value.shape) {
      std::string axis;
      if (length >= 0) Writer(axis).add_int64(onnx::AxisField::kLength, length);
      axes += Wrapped(onnx::ShapeField::kAxis, axis);
    }
    tensor = Wrapped(onnx::TensorTypeField::kShape, axes);
  }
  Writer(tensor).add_int32(onnx::TensorTypeField::kElementType, value.element_type);
  return Wrapped(onnx::ValueField::kName, value.name) +
         Wrapped(onnx::ValueField::kType, Wrapped(onnx::TypeField::kTensor, tensor));
}

void AppendTensor(ort::Api api, const ort::Value* value, const std::string& name, uint32_t field, std::string& parent) {
  const auto [type, shape, bytes] = ReadTensor(api, value);
  if (parent.size() + bytes.size() > kMostMessageBytes) throw Error(TRIGA_LIMIT_EXCEEDED, "the weights are over 2 GB");
  Writer outer(parent);
  Writer tensor(outer, field);
  tensor.add_string(onnx::TensorField::kName, name);
  tensor.add_int32(onnx::TensorField::kType, type);
  for (const int64_t length : shape) tensor.add_int64(onnx::TensorField::kLengths, length);
  tensor.add_bytes(onnx::TensorField::kRaw, bytes.data(), bytes.size());
}

template <class T>
std::vector<T> ReadAttribute(ort::Api api, const ort::Attribute* attribute, ort::AttributeType type) {
  size_t size = 0;
  api[ort::kReleaseStatus](api[ort::kReadAttribute](attribute, type, nullptr, 0, &size));
  std::vector<T> values(size / sizeof(T));
  if (size > 0) api.Call(ort::kReadAttribute, attribute, type, values.data(), size, &size);
  return values;
}

/// Appends the attribute's value to its message, and returns its kind.
AttributeKind AppendAttributeValue(ort::Api api, const ort::Attribute* attribute, std::string& message) {
  using Type = ort::AttributeType;
  const auto type = api.Get<Type>(ort::kAttributeType, attribute);
  if (type == Type::kInt || type == Type::kInts) {
    for (const int64_t value : ReadAttribute<int64_t>(api, attribute, type)) {
      Writer(message).add_int64(type == Type::kInt ? AttributeField::kInt : AttributeField::kInts, value);
    }
    return type == Type::kInt ? AttributeKind::kInt : AttributeKind::kInts;
  }
  if (type == Type::kFloat || type == Type::kFloats) {
    for (const float value : ReadAttribute<float>(api, attribute, type)) {
      Writer(message).add_float(type == Type::kFloat ? AttributeField::kFloat : AttributeField::kFloats, value);
    }
    return type == Type::kFloat ? AttributeKind::kFloat : AttributeKind::kFloats;
  }
  if (type == Type::kString || type == Type::kStrings) {
    const std::vector<char> letters = ReadAttribute<char>(api, attribute, type);
    const std::string texts(letters.begin(), letters.end());
    for (size_t start = 0; start < texts.size(); start += std::strlen(&texts[start]) + 1) {
      message += Wrapped(type == Type::kString ? AttributeField::kString : AttributeField::kStrings, &texts[start]);
    }
    return type == Type::kString ? AttributeKind::kString : AttributeKind::kStrings;
  }
  if (type != Type::kTensor) Decline("ONNX Runtime does not show one of its attributes");
  const auto tensor = api.Make(ort::kReleaseValue, ort::kAttributeTensor, attribute);
  AppendTensor(api, tensor.get(), "", AttributeField::kTensor, message);
  return AttributeKind::kTensor;
}

std::string EncodeNode(ort::Api api, const ort::Node* node);

std::string EncodeBody(ort::Api api, const ort::Graph* body) {
  std::string message;
  for (const ort::Node* node : ListOf(api, ort::kGraphNodes, body)) {
    message += Wrapped(GraphField::kNode, EncodeNode(api, node));
  }
  for (const HostValue& value : ReadValues(api, ort::kGraphInitializers, body)) {
    if (!value.constant) Decline("its body has an initializer that is no constant");
    AppendTensor(api, value.constant, value.name, GraphField::kInitializer, message);
  }
  for (const HostValue& input : ReadValues(api, ort::kGraphInputs, body)) {
    message += Wrapped(GraphField::kInput, EncodeValue(input));
  }
  for (const HostValue& output : ReadValues(api, ort::kGraphOutputs, body)) {
    message += Wrapped(GraphField::kOutput, EncodeValue(output));
  }
  return message;
}

std::string EncodeBodies(ort::Api api, const ort::Node* node) {
  std::vector<const ort::Graph*> bodies(api.Get<size_t>(ort::kNodeBodyCount, node));
  std::vector<const char*> names(bodies.size());
  if (!bodies.empty()) api.Call(ort::kNodeBodies, node, bodies.data(), bodies.size(), names.data());
  std::string attributes;
  for (size_t index = 0; index < bodies.size(); ++index) {
    attributes +=
        Wrapped(onnx::NodeField::kAttribute, Wrapped(AttributeField::kName, names[index]) +
                                                 Wrapped(AttributeField::kGraph, EncodeBody(api, bodies[index])));
  }
  return attributes;
}

std::string EncodeNode(ort::Api api, const ort::Node* node) {
  using onnx::NodeField;
  std::string message = Wrapped(NodeField::kName, api.Get<const char*>(ort::kNodeName, node)) +
                        Wrapped(NodeField::kType, api.Get<const char*>(ort::kNodeOperator, node)) +
                        Wrapped(NodeField::kDomain, api.Get<const char*>(ort::kNodeDomain, node));
  for (const HostValue& in : ReadValues(api, ort::kNodeInputs, node)) message += Wrapped(NodeField::kInput, in.name);
  for (const HostValue& out : ReadValues(api, ort::kNodeOutputs, node))
    message += Wrapped(NodeField::kOutput, out.name);
  for (const ort::Attribute* attribute : ListOf(api, ort::kNodeAttributes, node)) {
    if (api.Get<ort::AttributeType>(ort::kAttributeType, attribute) == ort::AttributeType::kGraph) continue;
    std::string encoded = Wrapped(AttributeField::kName, api.Get<const char*>(ort::kAttributeName, attribute));
    const AttributeKind kind = AppendAttributeValue(api, attribute, encoded);
    Writer(encoded).add_int32(AttributeField::kKind, static_cast<int32_t>(kind));
    message += Wrapped(NodeField::kAttribute, encoded);
  }
  return message + EncodeBodies(api, node);
}

HostNode ReadNode(ort::Api api, const ort::Node* handle) {
  HostNode node{handle, api.Get<const char*>(ort::kNodeOperator, handle), api.Get<const char*>(ort::kNodeName, handle),
                ReadValues(api, ort::kNodeInputs, handle), ReadValues(api, ort::kNodeOutputs, handle)};
  const HostValues captured = ReadValues(api, ort::kNodeImplicitInputs, handle);
  node.reads.insert(node.reads.end(), captured.begin(), captured.end());
  for (HostValues* values : {&node.reads, &node.writes}) {
    std::erase_if(*values, [](const HostValue& value) { return value.name.empty(); });
  }
  if (node.name.empty() && !node.writes.empty()) node.name = node.writes[0].name;
  try {
    for (const HostValue& value : node.reads) RequirePassable(value);
    for (const HostValue& value : node.writes) RequirePassable(value);
    node.message = EncodeNode(api, handle);
  } catch (const std::runtime_error& error) {
    node.refusal = error.what();
  }
  return node;
}

HostValues UnreadResults(const HostNodes& nodes) {
  std::set<std::string_view> read;
  HostValues unread;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    for (const HostValue& value : (*node)->writes) {
      if (!read.contains(value.name)) unread.push_back(value);
    }
    for (const HostValue& value : (*node)->reads) read.insert(value.name);
  }
  return unread;
}

std::string EncodeOpsets(ort::Api api, const ort::Graph* graph) {
  std::vector<const char*> domains(api.Get<size_t>(ort::kGraphOpsetCount, graph));
  std::vector<int64_t> versions(domains.size());
  api.Call(ort::kGraphOpsets, graph, domains.data(), versions.data(), domains.size());
  std::string opsets;
  for (size_t index = 0; index < domains.size(); ++index) {
    std::string opset = Wrapped(onnx::OpsetField::kDomain, domains[index]);
    Writer(opset).add_int64(onnx::OpsetField::kVersion, versions[index]);
    opsets += Wrapped(onnx::ModelField::kOpset, opset);
  }
  return opsets;
}

}  // namespace

HostGraph::HostGraph(ort::Api api, const ort::Graph* graph) : api_(api), graph_(graph) {
  for (const ort::Node* node : ListOf(api, ort::kGraphNodes, graph)) nodes_.push_back(ReadNode(api, node));
}

HostNodes HostGraph::Writable() const {
  HostNodes writable;
  for (const HostNode& node : nodes_) {
    if (node.refusal.empty()) writable.push_back(&node);
  }
  return writable;
}

std::string HostGraph::Write(const HostNodes& nodes, const std::optional<HostValues>& outputs,
                             Defaults defaults) const {
  std::string graph = Wrapped(GraphField::kName, "handed over");
  std::set<std::string_view> defined;
  for (const HostNode* node : nodes) {
    graph += Wrapped(GraphField::kNode, node->message);
    for (const HostValue& value : node->reads) {
      if (!defined.insert(value.name).second) continue;
      if (value.constant && (!value.overridable || defaults == Defaults::kConstants)) {
        AppendTensor(api_, value.constant, value.name, GraphField::kInitializer, graph);
      } else {
        graph += Wrapped(GraphField::kInput, EncodeValue(value));
      }
    }
    for (const HostValue& value : node->writes) {
      defined.insert(value.name);
      graph += Wrapped(GraphField::kValueInfo, EncodeValue(value));
    }
  }
  for (const HostValue& value : outputs ? *outputs : UnreadResults(nodes)) {
    graph += Wrapped(GraphField::kOutput, EncodeValue(value));
  }
  std::string model = EncodeOpsets(api_, graph_);
  Writer(model).add_message(onnx::ModelField::kGraph, graph);
  return model;
}

std::string EmptyModel() {
  return Wrapped(onnx::ModelField::kOpset, "") + Wrapped(onnx::ModelField::kGraph, Wrapped(GraphField::kName, "empty"));
}

}  // namespace triga::bridge
