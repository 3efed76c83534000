#include "formats/package/flat.h"
#include "formats/package/graph_codec.h"
#include "graph_generated.h"
#include "ir/attributes.h"
#include "ir/builder.h"

namespace triga::package {
namespace {

class Decoder {
 public:
  explicit Decoder(const EncodedGraph& encoded)
      : encoded_(encoded),
        root_(VerifiedRoot<schema::Graphs>(encoded.structure, "the stored graph")),
        copy_(encoded.structure.size()),
        taken_(root_.bodies()->size()) {}

  Graph Decode() { return Read(*root_.main(), 0); }

 private:
  template <class T>
  T Only(const flatbuffers::Vector<T>* values) {
    if (!values || values->size() != 1) InvalidModel("an attribute lacks its one value");
    return copy_(values)[0];
  }

  Graph Read(const schema::Graph& stored, int depth) {
    Graph graph{.inputs = copy_(stored.inputs()), .outputs = copy_(stored.outputs())};
    graph.tensors.reserve(stored.tensors()->size());
    for (const schema::Tensor* tensor : *stored.tensors()) graph.tensors.push_back(Read(*tensor));
    for (const schema::Node* node : *stored.nodes()) graph.nodes.push_back(Read(*node, depth));
    return graph;
  }

  Tensor Read(const schema::Tensor& stored) {
    if (stored.dtype() == 0 || stored.dtype() > static_cast<uint8_t>(DType::kBool)) {
      Unsupported("a tensor has the element type {}, which this release does not know", stored.dtype());
    }
    Tensor tensor{.name = copy_(stored.name()),
                  .dtype = static_cast<DType>(stored.dtype()),
                  .shape = stored.shape() ? Shape(copy_(stored.shape())) : Shape::Unranked(),
                  .data = DataOf(stored)};
    if (const schema::Quantization* quantization = stored.quantization()) {
      tensor.quantization = std::make_shared<Quantization>(
          Quantization{copy_(quantization->scales()), copy_(quantization->zero_points()), quantization->axis()});
    }
    return tensor;
  }

  Blob DataOf(const schema::Tensor& stored) const {
    if (const auto* data = stored.data()) {
      const std::byte* start = encoded_.structure.Aligned(sizeof(uint64_t));
      return encoded_.structure.Slice(reinterpret_cast<const std::byte*>(data->data()) - start, data->size());
    }
    if (stored.segment() < 0) return {};
    if (stored.segment() >= std::ssize(encoded_.segments)) {
      InvalidModel("a constant is in segment {}, and there are {}", stored.segment(), encoded_.segments.size());
    }
    return encoded_.segments[stored.segment()];
  }

  Node Read(const schema::Node& stored, int depth) {
    std::vector<Attribute> attributes;
    for (const schema::Attribute* attribute : *stored.attributes()) {
      attributes.push_back({copy_(attribute->name()), Read(*attribute, depth)});
    }
    Node node{MakeOp(stored.op()->string_view(), attributes), copy_(stored.inputs()), copy_(stored.outputs())};
    for (const schema::Origin* origin : *stored.origins()) {
      node.origins.push_back({copy_(origin->type()), copy_(origin->name())});
    }
    return node;
  }

  Attribute::Value Read(const schema::Attribute& stored, int depth) {
    switch (stored.type()) {
      case schema::AttributeType::Integer:
        return Only(stored.integers());
      case schema::AttributeType::Real:
        return Only(stored.reals());
      case schema::AttributeType::Text:
        return copy_(stored.text());
      case schema::AttributeType::Integers:
        return copy_(stored.integers());
      case schema::AttributeType::Reals:
        return copy_(stored.reals());
      case schema::AttributeType::Body:
        return TakeBody(Only(stored.integers()), depth + 1);
    }
    Unsupported("the attribute \"{}\" has a type that this release does not know", stored.name()->str());
  }

  /// A body has one owner, so neither a cycle nor a tree that doubles at each level can be spelled.
  std::shared_ptr<const Graph> TakeBody(int64_t index, int depth) {
    if (index < 0 || index >= std::ssize(taken_) || taken_[index]) InvalidModel("body {} is missing or shared", index);
    if (depth > kMaxNesting) Fail(ErrorCode::kLimit, "control flow is nested over {} deep", kMaxNesting);
    taken_[index] = true;
    return std::make_shared<Graph>(Read(*root_.bodies()->Get(index), depth));
  }

  const EncodedGraph& encoded_;
  const schema::Graphs& root_;
  Copier copy_;
  std::vector<bool> taken_;
};

}  // namespace

Graph DecodeGraph(const EncodedGraph& encoded) {
  Graph graph = Decoder(encoded).Decode();
  Validate(graph);
  return graph;
}

}  // namespace triga::package
