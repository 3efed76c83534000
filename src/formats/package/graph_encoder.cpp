#include "formats/package/flat.h"
#include "formats/package/graph_codec.h"
#include "graph_generated.h"
#include "ir/attributes.h"

// Each part is written in a statement of its own: the order of a call's arguments, and so of the bytes, would differ
// between compilers.
namespace triga::package {
namespace {

using flatbuffers::Offset;

/// A constant of this size gets a segment. Smaller ones would mostly be padding there.
constexpr size_t kSegmentBytes = 4096;
/// Keeps the structure far from the 2 GiB that FlatBuffers can address, however many small constants there are.
constexpr size_t kMostInlineBytes = size_t{1} << 29;

class Encoder {
 public:
  EncodedGraph Encode(const Graph& graph) && {
    const Offset<schema::Graph> main = Write(graph);
    builder_.Finish(schema::CreateGraphs(builder_, main, builder_.CreateVector(bodies_)));
    return {Blob::Copy(FinishedBytes(builder_)), std::move(segments_)};
  }

 private:
  template <class T>
  auto WriteAll(const std::vector<T>& values) {
    return WriteTables(builder_, values, [this](const T& value) { return Write(value); });
  }

  Offset<schema::Graph> Write(const Graph& graph) {
    const auto tensors = WriteAll(graph.tensors);
    const auto nodes = WriteAll(graph.nodes);
    const auto inputs = builder_.CreateVector(graph.inputs);
    const auto outputs = builder_.CreateVector(graph.outputs);
    return schema::CreateGraph(builder_, tensors, nodes, inputs, outputs);
  }

  Offset<schema::Quantization> Write(const Quantization& quantization) {
    const auto scales = builder_.CreateVector(quantization.scales);
    const auto zero_points = builder_.CreateVector(quantization.zero_points);
    return schema::CreateQuantization(builder_, scales, zero_points, quantization.axis);
  }

  Offset<schema::Tensor> Write(const Tensor& tensor) {
    const auto name = tensor.name.empty() ? 0 : builder_.CreateString(tensor.name);
    const auto shape = tensor.shape.ranked() ? builder_.CreateVector(tensor.shape.begin(), tensor.shape.rank()) : 0;
    const auto quantization = tensor.quantization ? Write(*tensor.quantization) : 0;
    Offset<flatbuffers::Vector<uint8_t>> data;
    int32_t segment = -1;
    if (tensor.constant() && tensor.data.size() < kSegmentBytes && builder_.GetSize() < kMostInlineBytes) {
      const Bytes bytes = tensor.data.bytes();
      builder_.ForceVectorAlignment(bytes.size(), 1, sizeof(uint64_t));
      data = builder_.CreateVector(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    } else if (tensor.constant()) {
      segment = static_cast<int32_t>(segments_.size());
      segments_.push_back(tensor.data);
    }
    return schema::CreateTensor(builder_, name, static_cast<uint8_t>(tensor.dtype), shape, quantization, data, segment);
  }

  Offset<schema::Attribute> Write(const Attribute& attribute) {
    Offset<flatbuffers::Vector<int64_t>> integers;
    Offset<flatbuffers::Vector<float>> reals;
    Offset<flatbuffers::String> text;
    const Attribute::Value& value = attribute.value;
    // The schema lists the types in the order of Attribute::Value.
    const auto type = static_cast<schema::AttributeType>(value.index());
    switch (type) {
      case schema::AttributeType::Integer:
        integers = builder_.CreateVector(&std::get<int64_t>(value), 1);
        break;
      case schema::AttributeType::Real:
        reals = builder_.CreateVector(&std::get<float>(value), 1);
        break;
      case schema::AttributeType::Text:
        text = builder_.CreateSharedString(std::get<std::string>(value));
        break;
      case schema::AttributeType::Integers:
        integers = builder_.CreateVector(std::get<Ints>(value));
        break;
      case schema::AttributeType::Reals:
        reals = builder_.CreateVector(std::get<std::vector<float>>(value));
        break;
      case schema::AttributeType::Body:
        bodies_.push_back(Write(*std::get<std::shared_ptr<const Graph>>(value)));
        integers = builder_.CreateVector(Ints{std::ssize(bodies_) - 1});
        break;
    }
    return schema::CreateAttribute(builder_, builder_.CreateSharedString(attribute.name), type, integers, reals, text);
  }

  Offset<schema::Origin> Write(const Origin& origin) {
    const auto type = builder_.CreateSharedString(origin.type);
    return schema::CreateOrigin(builder_, type, builder_.CreateString(origin.name));
  }

  Offset<schema::Node> Write(const Node& node) {
    const auto op = builder_.CreateSharedString(node.op.name().data(), node.op.name().size());
    const auto attributes = WriteAll(AttributesOf(node.op));
    const auto inputs = builder_.CreateVector(node.inputs);
    const auto outputs = builder_.CreateVector(node.outputs);
    return schema::CreateNode(builder_, op, attributes, inputs, outputs, WriteAll(node.origins));
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::vector<Offset<schema::Graph>> bodies_;
  std::vector<Blob> segments_;
};

}  // namespace

EncodedGraph EncodeGraph(const Graph& graph) { return Encoder().Encode(graph); }

}  // namespace triga::package
