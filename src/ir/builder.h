#pragma once

#include <unordered_map>

#include "ir/graph.h"

namespace triga {

/// Appends nodes to a graph, checking each with its shape rule.
///
/// It also follows the arithmetic that exporters do on shapes. A small result that depends only on constants and known
/// lengths becomes a constant with no node, and one that is partly known, such as [?, ?, 12, 32], still informs the
/// shape rules that read it.
class Builder {
 public:
  explicit Builder(Graph& graph) : graph_(graph) {}

  Graph& graph() const { return graph_; }
  /// Valid until the next tensor is added.
  const Tensor& operator[](TensorId id) const { return graph_[id]; }

  /// The user's nodes that the following nodes stand for.
  void SetOrigins(std::vector<Origin> origins) { origins_ = std::move(origins); }
  const std::vector<Origin>& origins() const { return origins_; }

  TensorId Input(std::string name, DType dtype, const Shape& shape);

  /// Throws kInvalidModel if `data` is not the size of the shape.
  TensorId Constant(DType dtype, const Shape& shape, Blob data);
  TensorId Constant(Array array);
  /// A constant of rank 0.
  TensorId Scalar(DType dtype, double value);
  /// An int64 constant of rank 1.
  TensorId Vector(const Ints& values);

  /// Adds a node with one output. Errors do not name the node.
  TensorId Add(const Op& op, std::vector<TensorId> inputs);
  std::vector<TensorId> Add(const Op& op, std::vector<TensorId> inputs, size_t outputs);

  /// Adds a node that writes tensors which the graph already has. They keep their names, and if quantized their dtype
  /// and quantization; their shapes are inferred anew. Passes put nodes back this way.
  void Append(Node node);

 private:
  std::vector<Tensor> InferOutputs(const Node& node, std::vector<Tensor> outputs) const;
  void Place(Node node, std::vector<Tensor> outputs);
  bool Fold(const Node& node);

  Graph& graph_;
  std::vector<Origin> origins_;
  std::unordered_map<TensorId, Array> partly_known_;  ///< As int64, with kUnknownElement in the gaps.
};

/// Puts every node through a Builder again, bodies included, after inputs or constants have changed.
void InferShapes(Graph& graph);

/// Checks a graph from outside, such as a package or a message: indices, order, constant sizes, quantization, and every
/// shape rule. Reads no constant except those that shapes depend on. Throws kInvalidModel.
void Validate(const Graph& graph);

}  // namespace triga
