#pragma once

#include <map>
#include <optional>

#include "formats/onnx/writer/draft.h"
#include "formats/onnx/writer/order.h"
#include "ir/ops/elementwise.h"

namespace triga::onnx {

/// Turns one IR graph into a Draft.
///
/// A tensor stays in whatever order its producer gave, and is transposed only for a reader that needs another. So the
/// IR's own Transposes vanish, and tensors stay channels-first from one convolution to the next.
class Emitter {
 public:
  Emitter(Document& document, const Graph& graph) : document_(document), graph_(graph), held_(graph.tensors.size()) {}

  Document& document() const { return document_; }
  const Graph& graph() const { return graph_; }
  Draft& draft() { return draft_; }
  /// Emits every node. Errors name the node.
  void EmitNodes();

  // The graph's tensors as ONNX values. kNone gives an omitted one.

  /// Says that `stored` holds the tensor as it is stored, which for a quantized one is its integers.
  void Bind(TensorId id, Ref stored, Order order = {});
  /// The same for a value that holds its real numbers.
  void Define(TensorId id, Ref real, const Order& order = {});
  Order OrderOf(TensorId id) const { return held_[id].empty() ? Order() : held_[id].front().order; }
  /// A constant of lower rank than `order` is first aligned as for broadcasting.
  Ref Stored(TensorId id, const Order& order = {});
  Ref Real(TensorId id, const Order& order = {});
  Refs Reals(const std::vector<TensorId>& ids, const Order& order = {});
  /// An order in which the operands of a node that broadcasts them need few Transposes.
  Order CommonOrder(const Node& node) const;
  /// Lengths, axes or indices, which ONNX wants as int64.
  Ref Int64(TensorId id);
  /// The values of an integer constant.
  std::optional<Ints> KnownInts(TensorId id) const;

  /// Defines each output of `node`, in its own order.
  void DefineAll(const Node& node, const Refs& reals);
  /// Emits `node` as one ONNX node that has the same operands and results.
  void Direct(const Node& node, std::string type, DraftAttributes attributes = {});

  // New values.

  Ref Add(std::string type, Refs inputs, DraftAttributes attributes = {});
  Refs Add(std::string type, Refs inputs, DraftAttributes attributes, size_t outputs);
  Ref Constant(const TensorView& view);
  Ref Scalar(DType dtype, double value);
  Ref Vector(const Ints& values);
  Ref Cast(Ref x, DType to);
  /// function(x), for an x of that type.
  Ref Apply(const Function& function, Ref x, DType dtype);

 private:
  struct Held {
    Ref ref;
    Order order;
  };

  Ref Initializer(Tensor tensor);
  Ref ArrangedConstant(const Tensor& tensor, const Order& order);
  /// A QuantizeLinear or DequantizeLinear node.
  Ref Convert(std::string type, Ref x, const Tensor& quantized, const Order& order);

  Document& document_;
  const Graph& graph_;
  Draft draft_;
  std::string node_name_;
  bool computes_in_float32_ = false;     ///< Of the same node, whose float16 weights ONNX then needs cast.
  std::vector<std::vector<Held>> held_;  ///< By TensorId: as it was produced, and then in other orders.
  std::map<std::pair<const Quantization*, DType>, Refs> parameters_;  ///< The scale and zero point of each.
};

/// The type in which operators see a tensor.
inline DType RealType(const Tensor& tensor) { return tensor.quantization ? DType::kFloat32 : tensor.dtype; }

// Each of these emits `node` and returns true if its operator is one of theirs.
bool EmitArithmetic(Emitter& emitter, const Node& node);
bool EmitControlFlow(Emitter& emitter, const Node& node);
bool EmitDecoderPart(Emitter& emitter, const Node& node);
bool EmitLayer(Emitter& emitter, const Node& node);
bool EmitMovement(Emitter& emitter, const Node& node);

/// Calls emit(emitter, node, op) if the node's operator is the one that `emit` takes.
template <class T>
bool EmitIf(Emitter& emitter, const Node& node, void (*emit)(Emitter&, const Node&, const T&)) {
  if (const T* op = node.op.As<T>()) emit(emitter, node, *op);
  return node.op.Is<T>();
}

/// The same for the first of several that takes it.
template <class... T>
bool EmitAny(Emitter& emitter, const Node& node, void (*... emit)(Emitter&, const Node&, const T&)) {
  return (EmitIf(emitter, node, emit) || ...);
}

}  // namespace triga::onnx
