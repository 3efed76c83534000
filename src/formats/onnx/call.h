#pragma once

#include "base/error.h"
#include "formats/onnx/scope.h"

namespace triga::onnx {

/// The first attribute of that name, or null.
const AttributeMessage* FindAttribute(const Attributes& attributes, std::string_view name);

/// A node as its importer sees it. Whatever is asked for without a fallback throws kInvalidModel if it is absent.
class Call {
 public:
  Call(Scope& scope, const NodeMessage& node, Attributes attributes, Values inputs)
      : scope_(&scope),
        node_(&node),
        attributes_(std::move(attributes)),
        inputs_(std::move(inputs)),
        opset_(scope.Opset("")) {}

  /// The same node with other inputs.
  Call With(Values inputs) const;
  /// The same node, to be read as another opset defines it.
  Call InOpset(int64_t opset) const;

  Scope& scope() const { return *scope_; }
  Builder& builder() const { return scope_->builder(); }
  const NodeMessage& node() const { return *node_; }
  const Attributes& attributes() const { return attributes_; }
  /// The version of the default domain.
  int64_t opset() const { return opset_; }

  Expr operator[](size_t index) const;
  /// Omitted if the node has no such input.
  Expr Optional(size_t index) const { return value(index).AsTensor(); }
  Value value(size_t index) const { return index < inputs_.size() ? inputs_[index] : Value(); }
  const Values& values() const { return inputs_; }
  /// The inputs from `first` on.
  Exprs Inputs(size_t first = 0) const;
  /// Integers that later opsets take as input `index` and earlier ones as an attribute. Omitted if neither is there.
  Expr InputOrInts(size_t index, std::string_view name) const;

  size_t outputs() const { return node_->outputs.size(); }
  bool Wants(size_t output) const { return output < outputs() && !node_->outputs[output].empty(); }

  bool Has(std::string_view name) const { return FindAttribute(attributes_, name) != nullptr; }
  const AttributeMessage& Attribute(std::string_view name, AttributeKind kind) const;
  int64_t Int(std::string_view name) const { return Attribute(name, AttributeKind::kInt).ints[0]; }
  int64_t Int(std::string_view name, int64_t otherwise) const { return Has(name) ? Int(name) : otherwise; }
  /// An integer that must be above zero.
  int64_t Count(std::string_view name) const;
  int64_t Count(std::string_view name, int64_t otherwise) const { return Has(name) ? Count(name) : otherwise; }
  bool Flag(std::string_view name, bool otherwise = false) const { return Int(name, otherwise) != 0; }
  float Float(std::string_view name, float otherwise) const;
  std::string_view String(std::string_view name, std::string_view otherwise) const;
  Ints IntsOf(std::string_view name, const Ints& otherwise = {}) const;
  std::vector<float> FloatsOf(std::string_view name) const;
  const GraphMessage& GraphOf(std::string_view name) const { return *Attribute(name, AttributeKind::kGraph).graph; }
  DType Type(std::string_view name, DType otherwise) const { return Has(name) ? ExactDTypeOf(Int(name)) : otherwise; }

  /// What a string attribute means. Absent, it means the first of `choices`.
  template <class T, size_t kCount>
  T Choice(std::string_view name, const std::pair<std::string_view, T> (&choices)[kCount]) const {
    Names names;
    for (const auto& choice : choices) names.push_back(choice.first);
    return choices[IndexOfChoice(name, names)].second;
  }

  // Constants.
  Expr Scalar(DType dtype, double value) const { return {builder(), builder().Scalar(dtype, value)}; }
  Expr Vector(const IntList& values) const { return values.In(builder()); }
  Expr FloatVector(const std::vector<float>& values) const;

 private:
  size_t IndexOfChoice(std::string_view name, const Names& choices) const;

  Scope* scope_;
  const NodeMessage* node_;
  Attributes attributes_;
  Values inputs_;
  int64_t opset_;
};

/// The value of a constant with one element.
std::optional<double> KnownNumber(Expr x);

/// The values of an integer constant. Throws kUnsupported, naming `what`, if they are known only when the model runs.
Ints KnownInts(Expr x, std::string_view what);

/// first, first + 1, ... up to but without `end`.
Ints Counting(int64_t first, int64_t end);

/// A vector shaped to broadcast along `axis` of x.
Expr Along(Expr vector, int64_t axis, Expr x);

/// The product of a vector of lengths, as a vector of one element.
inline Expr Product(Expr lengths) { return lengths.Reduced(ReduceKind::kProduct, 0); }

/// For each cell of the last two axes of x, its column less its row.
inline Expr DiagonalNumbers(Expr x) { return Iota(x.Length(-1)) - Iota(x.Length(-2)).Unsqueezed(1); }

/// x cut along `axis` into pieces of the given sizes, which have one element each. The last piece may fall short.
Exprs Pieces(Expr x, int64_t axis, const Exprs& sizes);
/// The same for a vector of `count` sizes, which must add up to the length of the axis.
Exprs Pieces(Expr x, int64_t axis, Expr sizes, int64_t count);

/// Throws kInvalidModel if x is known to have another number of axes.
void RequireRank(Expr x, int rank, std::string_view what);

}  // namespace triga::onnx
