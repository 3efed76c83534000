#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/onnx/schema.h"
#include "ir/shape.h"

// An ONNX file taken apart. Every view points into the file's bytes, and tensors are still encoded.
namespace triga::onnx {

using Names = std::vector<std::string_view>;
/// The version of each domain. The default domain is "".
using Opsets = std::map<std::string_view, int64_t>;

struct GraphMessage;

struct TensorMessage {
  std::string_view bytes;
  bool sparse = false;
};

struct AttributeMessage {
  std::string_view name;
  AttributeKind kind = AttributeKind::kUndefined;
  std::string_view reference;  ///< Inside a function: the attribute of the call that gives the value.
  Ints ints;                   ///< A single value is a list of one, here and below.
  std::vector<float> floats;
  Names strings;
  TensorMessage tensor;
  std::shared_ptr<const GraphMessage> graph;
};

struct NodeMessage {
  /// "Type" in the default domain, otherwise "domain::Type".
  std::string QualifiedType() const;
  /// Its name or, if it has none, that of its first output.
  std::string_view Label() const;

  std::string_view name;
  std::string_view domain;
  std::string_view type;
  std::string_view overload;
  Names inputs;  ///< An empty name is an omitted operand, here and in `outputs`.
  Names outputs;
  std::vector<AttributeMessage> attributes;
  size_t stored_bytes = 0;
};

/// An input or output, as declared.
struct ValueMessage {
  std::string_view name;
  int64_t element_type = 0;  ///< 0 unless it is declared to be a tensor.
  Shape shape = Shape::Unranked();
  std::vector<std::string> axis_names;
};

struct GraphMessage {
  std::vector<NodeMessage> nodes;  ///< In an order in which they can run.
  std::map<std::string_view, TensorMessage> initializers;
  std::vector<ValueMessage> inputs;
  std::vector<ValueMessage> outputs;
  std::vector<std::string_view> inner_values;  ///< The declarations of other values, for ParseValue.
  Names outer_names;                           ///< What it, or a graph within it, reads and does not define.
};

struct FunctionMessage {
  GraphMessage body;
  std::vector<AttributeMessage> defaults;
  Opsets opsets;
};

struct ModelMessage {
  /// The model's own function that `node` calls, or null.
  const FunctionMessage* FunctionOf(const NodeMessage& node) const;

  GraphMessage graph;
  Opsets opsets;
  std::map<std::string, FunctionMessage> functions;
  std::map<std::string, std::string> metadata;
};

// Both throw kInvalidModel.
ModelMessage ParseModel(std::string_view bytes);
ValueMessage ParseValue(std::string_view bytes);

}  // namespace triga::onnx
