#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "ir/builder.h"
#include "passes/lengths.h"

namespace triga::passes {

class Rewriter;

/// Looks at one node and at what feeds it. It may end by calling Become or Forward, and says whether it did.
using Rule = std::function<bool(Rewriter&, const Node&)>;

/// Rebuilds a graph node by node, offering each to a list of rules.
///
/// A rule sees the nodes before its own as already rewritten, so one sweep fuses a whole chain. A node that loses its
/// last reader disappears at once, which keeps ReadOnce exact. Tensors keep their ids from sweep to sweep.
class Rewriter {
 public:
  explicit Rewriter(Graph& graph);

  /// Returns whether anything changed. Throws, naming the node, if what has become known shows a node to be invalid.
  bool Sweep(const std::vector<Rule>& rules);

  const Graph& graph() const { return graph_; }
  /// Valid until the next tensor is added.
  const Tensor& operator[](TensorId id) const { return graph_[id]; }
  bool IsConstant(TensorId id) const { return graph_.IsConstant(id); }
  /// Whether exactly one operand reads the tensor, and it is no output of the graph.
  bool ReadOnce(TensorId id) const { return Readers(id) == 1; }
  int Readers(TensorId id) const { return facts_[id].readers; }

  /// Null for an input, a constant or kNone. The node stays where it is until the sweep ends.
  const Node* Producer(TensorId id) const;
  template <class T>
  const Node* Producer(TensorId id) const {
    const Node* node = Producer(id);
    return node && node->op.Is<T>() ? node : nullptr;
  }

  Lengths& lengths();

  /// Takes from the bytes and steps that may go into computing constants, which are in proportion to the graph's own.
  /// Returns false, and takes nothing, if there are not that many left.
  bool Spend(double work);

  TensorId AddTensor(Tensor tensor);
  /// Constants: an int64 vector, and a float32 of rank 0.
  TensorId Vector(const Ints& values);
  TensorId Scalar(float value);
  /// A constant of the given type that `compute` makes from the constants `sources`. A large one is computed only when
  /// it is first read, so `compute` must own what it uses.
  TensorId Computed(Tensor type, std::span<const TensorId> sources, std::function<Blob()> compute);

  /// Adds a node with one output, on behalf of the current node.
  TensorId Add(const Op& op, std::vector<TensorId> inputs);
  /// The same, with an output that is stored as `like` is, quantization included.
  TensorId AddLike(TensorId like, const Op& op, std::vector<TensorId> inputs);
  /// The same on behalf of other nodes, the main one first.
  TensorId AddFor(std::initializer_list<const Node*> nodes, const Op& op, std::vector<TensorId> inputs,
                  TensorId like = kNone);
  /// Adds a node whose outputs come from AddTensor.
  void Add(Node node);

  /// Replaces the current node by one with the same outputs. It takes over the origins of all the nodes that this makes
  /// needless. Those of `main` come first; by default that is the current node. Returns true.
  bool Become(const Op& op, std::vector<TensorId> inputs, const Node* main = nullptr);
  /// Removes the current node: whoever read its outputs reads these. Returns true.
  bool Forward(std::span<const TensorId> replacements);
  bool Forward(TensorId replacement) { return Forward(std::span(&replacement, 1)); }

  /// Gives `id` the name that the user knows `source` by, if there is one.
  void NameAfter(TensorId id, TensorId source);

 private:
  struct Facts {
    NodeId producer = kNone;
    TensorId replacement = kNone;
    int readers = 0;    ///< Among the live nodes, rewritten or not, and the graph's outputs.
    int deferrals = 0;  ///< The length of the chain of unread constants that a Computed one waits for.
  };
  struct Slot {
    Node node;
    bool live = true;
  };

  void CountReaders();
  void Retain(const std::vector<TensorId>& inputs);
  void Visit(Node node, const std::vector<Rule>& rules);
  NodeId Append(Node node);
  std::vector<NodeId> Remove(NodeId node);
  TensorId Replacement(TensorId id) const;

  Graph& graph_;
  double work_left_;
  std::vector<Facts> facts_;
  std::deque<Slot> slots_;
  NodeId current_ = kNone;
  bool changed_ = false;
  std::optional<Builder> builder_;
  std::optional<Lengths> lengths_;
  size_t followed_ = 0;  ///< How many of the slots `lengths_` has seen.
};

}  // namespace triga::passes
