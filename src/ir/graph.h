#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/blob.h"
#include "ir/op.h"

namespace triga {

/// An index into Graph::tensors.
using TensorId = int32_t;
/// An index into Graph::nodes.
using NodeId = int32_t;

/// An omitted operand, or the producer of a tensor that no node writes.
inline constexpr int32_t kNone = -1;

struct Tensor {
  bool constant() const { return static_cast<bool>(data); }

  /// Type and shape alone. Never touches a constant's data.
  TensorView type() const { return {dtype, shape, nullptr, quantization.get()}; }
  /// With a constant's data, loaded and aligned. Valid while any copy of this tensor lives.
  TensorView view() const;

  std::string name;  ///< In the user's model; empty if Triga made the tensor. Its axes may since have been permuted.
  DType dtype = DType::kFloat32;
  Shape shape;
  std::shared_ptr<const Quantization> quantization;
  Blob data;  ///< Only for a constant.
};

/// A node of the user's model.
struct Origin {
  bool operator==(const Origin&) const = default;

  std::string type;  ///< The operator as the user's format calls it.
  std::string name;  ///< The node's name or, if it has none, that of its first output.
};

struct Node {
  /// kNone if omitted.
  TensorId input(size_t index) const { return index < inputs.size() ? inputs[index] : kNone; }

  Op op;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  std::vector<Origin> origins;  ///< The user's nodes that it stands for, in the order in which they ran.
};

/// `Conv "stem/conv1"`: how errors and reports name a node.
std::string ToString(const Node& node);

/// Nodes in an order in which they can run. Each tensor is an input, a constant or the output of one node.
/// The body of an If or a Loop is a Graph of its own, and sees nothing of the outer one except through its inputs.
class Graph {
 public:
  Tensor& operator[](TensorId id) { return tensors[id]; }
  const Tensor& operator[](TensorId id) const { return tensors[id]; }

  TensorId AddTensor(Tensor tensor);

  /// Whether `id` is a constant; false for kNone.
  bool IsConstant(TensorId id) const { return id != kNone && tensors[id].constant(); }

  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;  ///< These may repeat, and may be inputs or constants, except in a driver's region.
};

/// Who writes and who reads each tensor of a graph, as it was when this was made.
class Uses {
 public:
  explicit Uses(const Graph& graph);

  /// kNone for an input or a constant.
  NodeId producer(TensorId id) const { return producers_[id]; }
  /// In order, once for each operand.
  const std::vector<NodeId>& readers(TensorId id) const { return readers_[id]; }
  bool IsOutput(TensorId id) const { return is_output_[id]; }
  /// The reader of a tensor that is read exactly once and is no graph output; otherwise kNone.
  NodeId OnlyReader(TensorId id) const { return readers_[id].size() == 1 && !is_output_[id] ? readers_[id][0] : kNone; }

 private:
  std::vector<NodeId> producers_;
  std::vector<std::vector<NodeId>> readers_;
  std::vector<bool> is_output_;
};

}  // namespace triga
