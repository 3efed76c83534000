#include "formats/onnx/messages.h"

#include <algorithm>

#include "base/allowance.h"
#include "base/error.h"
#include "formats/onnx/node_order.h"
#include "formats/onnx/wire.h"

namespace triga::onnx {
namespace {

GraphMessage ParseGraph(std::string_view bytes, int depth);

std::string_view DomainOf(std::string_view name) { return name == "ai.onnx" ? "" : name; }

std::string FunctionKey(std::string_view domain, std::string_view name, std::string_view overload) {
  return fmt::format("{}::{}:{}", domain, name, overload);
}

void ParseOpset(std::string_view bytes, Opsets& opsets) {
  int64_t& version = opsets[DomainOf(TextOf(bytes, OpsetField::kDomain))];
  ForEachField(bytes, [&](const Field& field) {
    if (field.number() == OpsetField::kVersion) version = std::max(version, field.Int());
  });
}

/// Stores `field` if it holds a value, and returns that value's kind.
AttributeKind ParseAttributeValue(const Field& field, AttributeMessage& attribute, int depth) {
  switch (field.number()) {
    case AttributeField::kFloat:
      attribute.floats = {field.Float()};
      return AttributeKind::kFloat;
    case AttributeField::kInt:
      attribute.ints = {field.Int()};
      return AttributeKind::kInt;
    case AttributeField::kString:
      attribute.strings = {field.Text()};
      return AttributeKind::kString;
    case AttributeField::kTensor:
      attribute.tensor = {field.Text()};
      return AttributeKind::kTensor;
    case AttributeField::kSparseTensor:
      attribute.tensor = {field.Text(), true};
      return AttributeKind::kSparseTensor;
    case AttributeField::kGraph:
      attribute.graph = std::make_shared<GraphMessage>(ParseGraph(field.Text(), depth + 1));
      return AttributeKind::kGraph;
    case AttributeField::kFloats:
      field.AppendTo(attribute.floats);
      return AttributeKind::kFloats;
    case AttributeField::kInts:
      field.AppendTo(attribute.ints);
      return AttributeKind::kInts;
    case AttributeField::kStrings:
      attribute.strings.push_back(field.Text());
      return AttributeKind::kStrings;
    default:
      return AttributeKind::kUndefined;
  }
}

AttributeMessage ParseAttribute(std::string_view bytes, int depth) {
  AttributeMessage attribute;
  auto declared = AttributeKind::kUndefined;
  ForEachField(bytes, [&](const Field& field) {
    if (field.number() == AttributeField::kName) attribute.name = field.Text();
    if (field.number() == AttributeField::kReference) attribute.reference = field.Text();
    if (field.number() == AttributeField::kKind) declared = static_cast<AttributeKind>(field.Int());
    const AttributeKind kind = ParseAttributeValue(field, attribute, depth);
    if (kind != AttributeKind::kUndefined) attribute.kind = kind;
  });
  // The oldest files declare no kind, and some writers leave out a value that is zero or empty.
  if (declared != AttributeKind::kUndefined) attribute.kind = declared;
  if (attribute.kind == AttributeKind::kInt) attribute.ints.resize(1);
  if (attribute.kind == AttributeKind::kFloat) attribute.floats.resize(1);
  if (attribute.kind == AttributeKind::kString) attribute.strings.resize(1);
  if (attribute.kind == AttributeKind::kGraph && !attribute.graph) attribute.graph = std::make_shared<GraphMessage>();
  return attribute;
}

NodeMessage ParseNode(std::string_view bytes, int depth) {
  NodeMessage node{.stored_bytes = bytes.size()};
  ForEachField(bytes, [&](const Field& field) {
    const uint32_t number = field.number();
    if (number == NodeField::kInput) node.inputs.push_back(field.Text());
    if (number == NodeField::kOutput) node.outputs.push_back(field.Text());
    if (number == NodeField::kName) node.name = field.Text();
    if (number == NodeField::kType) node.type = field.Text();
    if (number == NodeField::kDomain) node.domain = DomainOf(field.Text());
    if (number == NodeField::kOverload) node.overload = field.Text();
    if (number == NodeField::kAttribute) node.attributes.push_back(ParseAttribute(field.Text(), depth));
  });
  return node;
}

void AddNode(std::string_view bytes, int depth, GraphMessage& graph) {
  CheckNodeCount(std::ssize(graph.nodes) + 1);
  graph.nodes.push_back(ParseNode(bytes, depth));
}

void ParseAxis(std::string_view bytes, ValueMessage& value) {
  value.shape.push_back(kUnknown);
  value.axis_names.emplace_back(TextOf(bytes, AxisField::kName));
  ForEachField(bytes, [&](const Field& field) {
    if (field.number() == AxisField::kLength) value.shape.back() = std::max(field.Int(), kUnknown);
  });
}

GraphMessage ParseGraph(std::string_view bytes, int depth) {
  if (depth > kMaxNesting) Fail(ErrorCode::kLimit, "graphs are nested more than {} deep", kMaxNesting);
  GraphMessage graph;
  ForEachField(bytes, [&](const Field& field) {
    const uint32_t number = field.number();
    if (number == GraphField::kNode) AddNode(field.Text(), depth, graph);
    if (number == GraphField::kInput) graph.inputs.push_back(ParseValue(field.Text()));
    if (number == GraphField::kOutput) graph.outputs.push_back(ParseValue(field.Text()));
    if (number == GraphField::kValueInfo) graph.inner_values.push_back(field.Text());
    if (number == GraphField::kInitializer) {
      graph.initializers[TextOf(field.Text(), TensorField::kName)] = {field.Text()};
    }
    if (number == GraphField::kSparseInitializer) {
      const std::string_view values = TextOf(field.Text(), SparseTensorField::kValues);
      graph.initializers[TextOf(values, TensorField::kName)] = {field.Text(), true};
    }
  });
  // Old files list every initializer among the inputs.
  std::erase_if(graph.inputs, [&](const ValueMessage& input) { return graph.initializers.contains(input.name); });
  OrderNodes(graph);
  return graph;
}

void ParseFunction(std::string_view bytes, ModelMessage& model) {
  FunctionMessage function;
  ForEachField(bytes, [&](const Field& field) {
    const uint32_t number = field.number();
    if (number == FunctionField::kInput) function.body.inputs.push_back({.name = field.Text()});
    if (number == FunctionField::kOutput) function.body.outputs.push_back({.name = field.Text()});
    if (number == FunctionField::kNode) AddNode(field.Text(), 0, function.body);
    if (number == FunctionField::kDefault) function.defaults.push_back(ParseAttribute(field.Text(), 0));
    if (number == FunctionField::kOpset) ParseOpset(field.Text(), function.opsets);
  });
  OrderNodes(function.body);
  const std::string key = FunctionKey(DomainOf(TextOf(bytes, FunctionField::kDomain)),
                                      TextOf(bytes, FunctionField::kName), TextOf(bytes, FunctionField::kOverload));
  model.functions[key] = std::move(function);
}

}  // namespace

std::string NodeMessage::QualifiedType() const {
  return domain.empty() ? std::string(type) : fmt::format("{}::{}", domain, type);
}

std::string_view NodeMessage::Label() const {
  const auto output = std::find_if(outputs.begin(), outputs.end(), [](std::string_view text) { return !text.empty(); });
  return name.empty() && output != outputs.end() ? *output : name;
}

const FunctionMessage* ModelMessage::FunctionOf(const NodeMessage& node) const {
  if (functions.empty()) return nullptr;
  const auto found = functions.find(FunctionKey(node.domain, node.type, node.overload));
  return found == functions.end() ? nullptr : &found->second;
}

ValueMessage ParseValue(std::string_view bytes) {
  ValueMessage value{.name = TextOf(bytes, ValueField::kName)};
  std::string_view type = TextOf(bytes, ValueField::kType);
  // An optional tensor is read as one that is always given.
  if (const auto optional = TextOf(type, TypeField::kOptional); !optional.empty()) {
    type = TextOf(optional, OptionalTypeField::kType);
  }
  ForEachField(TextOf(type, TypeField::kTensor), [&](const Field& field) {
    if (field.number() == TensorTypeField::kElementType) value.element_type = field.Int();
    if (field.number() != TensorTypeField::kShape) return;
    value.shape = {};
    value.axis_names.clear();
    ForEachField(field.Text(), [&](const Field& axis) {
      if (axis.number() == ShapeField::kAxis) ParseAxis(axis.Text(), value);
    });
  });
  return value;
}

ModelMessage ParseModel(std::string_view bytes) {
  ModelMessage model;
  const std::string_view graph = TextOf(bytes, ModelField::kGraph);
  if (graph.empty()) InvalidModel("it holds no graph, so it is truncated or of another format");
  ForEachField(bytes, [&](const Field& field) {
    const uint32_t number = field.number();
    if (number == ModelField::kIrVersion && field.Int() < 3) model.opsets.emplace("", 1);
    if (number == ModelField::kOpset) ParseOpset(field.Text(), model.opsets);
    if (number == ModelField::kFunction) ParseFunction(field.Text(), model);
    if (number == ModelField::kMetadata) {
      model.metadata[std::string(TextOf(field.Text(), EntryField::kKey))] = TextOf(field.Text(), EntryField::kValue);
    }
  });
  if (model.opsets.empty()) InvalidModel("it names no operator set, so it is truncated or of another format");
  model.graph = ParseGraph(graph, 0);
  return model;
}

}  // namespace triga::onnx
