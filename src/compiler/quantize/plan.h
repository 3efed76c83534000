#pragma once

#include "compiler/quantize/encoding.h"
#include "ir/graph.h"

namespace triga::quantize {

/// Which tensors of a float graph become integers.
///
/// Those are the inputs of weighted layers, and whatever lies between two such layers and needs only operators that
/// integers do well. What comes before the first and after the last, such as a detector's decoding, stays float.
class Plan {
 public:
  /// A tensor that `given` names is planned as it says.
  Plan(const Graph& graph, const Encodings& given);

  /// Whether the node that writes the tensor writes integers.
  bool IsStored(TensorId id) const { return id != kNone && stored_[id]; }
  /// The tensor whose encoding this one has: often itself, and kNone if it has none. A tensor that has one without
  /// being stored is quantized for its readers.
  TensorId OwnerOf(TensorId id) const { return owners_[id]; }
  /// Every tensor that has an encoding.
  const std::vector<TensorId>& encoded() const { return encoded_; }
  /// The nodes that have weights or own a stored tensor's encoding, in order. Each has a precision of its own.
  const std::vector<NodeId>& layers() const { return layers_; }
  /// The node whose precision a stored tensor has.
  NodeId LayerOf(TensorId id) const { return uses_.producer(owners_[id]); }
  const Uses& uses() const { return uses_; }

 private:
  void ChooseStored(const Graph& graph);
  void StoreGiven(const Graph& graph, const Encodings& given);
  void ChooseOwners(const Graph& graph, const Encodings& given);

  Uses uses_;
  std::vector<bool> stored_;
  std::vector<TensorId> owners_;
  std::vector<TensorId> encoded_;
  std::vector<NodeId> layers_;
};

/// The operands that hold the values which a node computes on, as against its shapes and indices.
std::span<const TensorId> DataOperands(const Node& node);

}  // namespace triga::quantize
