#pragma once

#include <optional>
#include <unordered_map>

#include "formats/onnx/body.h"
#include "formats/onnx/tensor_decoder.h"
#include "ir/ops/custom.h"

namespace triga::onnx {

struct BlockedMatrix;

/// What a name of an ONNX graph stands for: nothing, a tensor, or a sequence of tensors. The IR has no sequences, so
/// they last only while the model is read, and their lengths must be known by then.
struct Value {
  Value(Expr value = {}) : tensor(value) {}
  static Value Sequence(Exprs elements);

  /// Throws kUnsupported for a sequence.
  Expr AsTensor() const;

  Expr tensor;
  std::optional<Exprs> sequence;
  const ElementType* stored_type = nullptr;     ///< For a constant, its type in the file.
  std::shared_ptr<const BlockedMatrix> blocks;  ///< If the tensor is decoded from one.
};

using Values = std::vector<Value>;
Values ValuesOf(const Exprs& tensors);
Exprs TensorsOf(const Values& values);

using Attributes = std::vector<std::pair<std::string_view, const AttributeMessage*>>;

/// What all the graphs of a model share while it is read.
struct Source {
  const ModelMessage& model;
  TensorDecoder decoder;
  const CustomOpCatalog* custom_ops;
  int64_t nodes = 0;  ///< How many have been imported.
};

/// Imports one ONNX graph or function body, and knows what its names stand for.
class Scope {
 public:
  /// For the model's own graph.
  Scope(Source& source, Builder& builder) : source_(source), builder_(&builder), opsets_(source.model.opsets) {}

  /// Adds the graph's nodes and returns its outputs. Errors name the node.
  Values Import(const GraphMessage& graph, const Values& inputs);

  // The steps of Import, for a caller that goes on after a failure. Errors do not name the node.
  void Enter(const GraphMessage& graph) { graph_ = &graph; }
  void Bind(std::string_view name, Value value) { values_[name] = std::move(value); }
  void ImportNode(const NodeMessage& node);
  Value Find(std::string_view name);

  /// A scope that sees this one's names. Its nodes go into `body`, or join this one's if that is null.
  Scope Within(Body* body);

  Builder& builder() const { return *builder_; }
  Value Constant(const TensorMessage& message);
  int64_t Opset(std::string_view domain) const;

 private:
  /// A scope that starts out as `outer` is, but with no names.
  explicit Scope(const Scope* outer);

  Attributes AttributesOf(const NodeMessage& node) const;
  Values LowerWithinAllowance(const NodeMessage& node, const Values& inputs);
  Values Lower(const NodeMessage& node, const Values& inputs);
  Values Inline(const FunctionMessage& function, const NodeMessage& call, Values inputs);

  Source& source_;
  Builder* builder_;
  Opsets opsets_;
  int depth_ = 0;
  /// Inside a function, the attributes of its call. Nodes and tensors there are not the user's, and go by the call's
  /// name.
  std::optional<Attributes> call_attributes_;
  Scope* outer_ = nullptr;
  Body* body_ = nullptr;
  const GraphMessage* graph_ = nullptr;
  std::unordered_map<std::string_view, Value> values_;
};

}  // namespace triga::onnx
