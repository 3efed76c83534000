#include "formats/onnx/writer/draft.h"

#include <protozero/pbf_writer.hpp>
#include <set>

#include "base/as_text.h"
#include "base/error.h"
#include "base/version.h"
#include "formats/onnx/schema.h"

namespace triga::onnx {
namespace {

using Message = protozero::pbf_writer;

constexpr size_t kMostBytes = INT32_MAX;

/// Hands out names, each once.
class NameSet {
 public:
  std::string Claim(const std::string& wish) {
    std::string name = wish;
    while (name.empty() || !taken_.insert(name).second) name = fmt::format("{}_{}", wish, next_++);
    return name;
  }

 private:
  std::set<std::string> taken_;
  size_t next_ = 0;
};

class Encoder {
 public:
  Encoder(Document document, const Draft& graph) : document_(std::move(document)) {
    NameSet values;
    std::set<Ref> ports;
    for (const auto* list : {&graph.inputs, &graph.outputs}) {
      for (const DraftValue& port : *list) {
        if (ports.insert(port.ref).second) document_.NameOf(port.ref) = values.Claim(document_.NameOf(port.ref));
      }
    }
    for (size_t index = 0; index < document_.names.size(); ++index) {
      if (!ports.contains(static_cast<Ref>(index))) document_.names[index] = values.Claim(document_.names[index]);
    }
  }

  std::string Encode(const Draft& graph) {
    Message model(bytes_);
    model.add_int64(ModelField::kIrVersion, document_.opset < 21 ? 9 : 10);
    model.add_string(ModelField::kProducerName, "triga");
    model.add_string(ModelField::kProducerVersion, Version());
    AddGraph({model, ModelField::kGraph}, graph);
    for (const std::string& domain : domains_) {
      Message opset(model, ModelField::kOpset);
      opset.add_string(OpsetField::kDomain, domain);
      opset.add_int64(OpsetField::kVersion, domain.empty() ? document_.opset : 1);
    }
    for (const auto& [key, value] : document_.metadata) {
      Message entry(model, ModelField::kMetadata);
      entry.add_string(EntryField::kKey, key);
      entry.add_string(EntryField::kValue, value);
    }
    RequireRoom(0);
    return std::move(bytes_);
  }

 private:
  std::string NameOf(Ref ref) { return ref == Ref::kOmitted ? "" : document_.NameOf(ref); }

  void RequireRoom(size_t more) const {
    if (bytes_.size() + more > kMostBytes) Fail(ErrorCode::kLimit, "an ONNX file holds 2 GB at most; write a package");
  }

  void AddGraph(Message message, const Draft& graph) {
    for (const DraftNode& node : graph.nodes) AddNode({message, GraphField::kNode}, node);
    message.add_string(GraphField::kName, node_names_.Claim("graph"));
    for (const DraftValue& value : graph.initializers) AddInitializer({message, GraphField::kInitializer}, value);
    for (const DraftValue& value : graph.inputs) AddPort({message, GraphField::kInput}, value);
    for (const DraftValue& value : graph.outputs) AddPort({message, GraphField::kOutput}, value);
  }

  void AddNode(Message message, const DraftNode& node) {
    for (const Ref input : node.inputs) message.add_string(NodeField::kInput, NameOf(input));
    for (const Ref output : node.outputs) message.add_string(NodeField::kOutput, NameOf(output));
    message.add_string(NodeField::kName, node_names_.Claim(node.name));
    const size_t colons = node.type.rfind("::");
    message.add_string(NodeField::kType, node.type.substr(colons == std::string::npos ? 0 : colons + 2));
    for (const DraftAttribute& attribute : node.attributes) AddAttribute({message, NodeField::kAttribute}, attribute);
    if (colons == std::string::npos) return;
    message.add_string(NodeField::kDomain, *domains_.insert(node.type.substr(0, colons)).first);
  }

  void AddAttribute(Message message, const DraftAttribute& attribute) {
    message.add_string(AttributeField::kName, attribute.name);
    message.add_enum(AttributeField::kKind, static_cast<int32_t>(AddValue(message, attribute)));
  }

  AttributeKind AddValue(Message& message, const DraftAttribute& attribute) {
    if (const auto* number = std::get_if<int64_t>(&attribute.value)) {
      message.add_int64(AttributeField::kInt, *number);
      return AttributeKind::kInt;
    }
    if (const auto* number = std::get_if<float>(&attribute.value)) {
      message.add_float(AttributeField::kFloat, *number);
      return AttributeKind::kFloat;
    }
    if (const auto* text = std::get_if<std::string>(&attribute.value)) {
      message.add_string(AttributeField::kString, *text);
      return AttributeKind::kString;
    }
    if (const auto* numbers = std::get_if<Ints>(&attribute.value)) {
      for (const int64_t number : *numbers) message.add_int64(AttributeField::kInts, number);
      return AttributeKind::kInts;
    }
    if (const auto* numbers = std::get_if<std::vector<float>>(&attribute.value)) {
      for (const float number : *numbers) message.add_float(AttributeField::kFloats, number);
      return AttributeKind::kFloats;
    }
    if (const auto* texts = std::get_if<std::vector<std::string>>(&attribute.value)) {
      for (const std::string& text : *texts) message.add_string(AttributeField::kStrings, text);
      return AttributeKind::kStrings;
    }
    AddGraph({message, AttributeField::kGraph}, *std::get<std::shared_ptr<const Draft>>(attribute.value));
    return AttributeKind::kGraph;
  }

  void AddInitializer(Message message, const DraftValue& value) {
    for (const int64_t length : value.tensor.shape) message.add_int64(TensorField::kLengths, length);
    message.add_int64(TensorField::kType, ElementTypeOf(value.tensor.dtype).code);
    message.add_string(TensorField::kName, NameOf(value.ref));
    const std::string_view data = AsText(value.tensor.data.bytes());
    RequireRoom(data.size());
    message.add_bytes(TensorField::kRaw, data.data(), data.size());
  }

  void AddPort(Message message, const DraftValue& value) {
    message.add_string(ValueField::kName, NameOf(value.ref));
    Message type(message, ValueField::kType);
    Message tensor_type(type, TypeField::kTensor);
    tensor_type.add_int64(TensorTypeField::kElementType, ElementTypeOf(value.tensor.dtype).code);
    if (value.tensor.shape.ranked()) tensor_type.add_message(TensorTypeField::kShape, EncodedShape(value));
  }

  /// Encoded apart, because a nested writer drops a message that is empty, as a scalar's shape is.
  static std::string EncodedShape(const DraftValue& value) {
    std::string shape;
    for (int index = 0; index < value.tensor.shape.rank(); ++index) {
      std::string axis;
      if (value.tensor.shape[index] != kUnknown) {
        Message(axis).add_int64(AxisField::kLength, value.tensor.shape[index]);
      } else if (index < std::ssize(value.axis_names) && !value.axis_names[index].empty()) {
        Message(axis).add_string(AxisField::kName, value.axis_names[index]);
      }
      Message(shape).add_message(ShapeField::kAxis, axis);
    }
    return shape;
  }

  Document document_;
  NameSet node_names_;
  std::set<std::string> domains_ = {""};
  std::string bytes_;
};

}  // namespace

std::string Encode(Document document, const Draft& graph) { return Encoder(std::move(document), graph).Encode(graph); }

}  // namespace triga::onnx
