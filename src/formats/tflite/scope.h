#pragma once

#include <map>

#include "formats/tflite/tensors.h"
#include "formats/tflite/variables.h"
#include "ir/ops/custom.h"

namespace triga::tflite {

/// What all the scopes of one reading share.
struct Import {
  const File& file;
  const CustomOpCatalog* custom_ops = nullptr;
  int64_t operators_lowered = 0;
};

/// Which tensor stands for a complex one.
enum class Part : uint8_t { kWhole, kReal, kImaginary };

/// Where a subgraph's nodes go.
struct Destination {
  Builder& builder;
  Variables* variables = nullptr;  ///< Null in the body of an If or a Loop, which can keep no state.
};

/// One use of a subgraph: lowers its operators in order, and knows what stands for each of its tensors.
class Scope {
 public:
  Scope(Import& import, int32_t subgraph, Destination destination, int depth = 0);

  void Bind(int32_t tensor, Expr value) { values_[{tensor, Part::kWhole}] = value; }
  void LowerOperators();
  /// One of this subgraph's. Errors do not name it.
  void LowerOperator(const Operator& op);
  Origin OriginOf(const Operator& op) const;

  /// Lowers another subgraph on `arguments`, which belong to `destination`, and returns its outputs.
  std::vector<Expr> Inline(int32_t subgraph, const std::vector<Expr>& arguments, Destination destination);

  const DeclaredTensor& Declared(int32_t tensor);
  /// `part` matters only if the tensor is complex.
  Expr Value(int32_t tensor, Part part = Part::kWhole);

  /// `value` in the type and quantization that the file gives to `tensor`.
  Expr Stored(Expr value, int32_t tensor);

  /// Says which variable a handle stands for.
  void NameHandle(int32_t tensor, std::string variable) { handles_[tensor] = std::move(variable); }
  /// The variable that a handle stands for, or that a variable tensor is.
  std::string VariableOf(int32_t tensor);
  /// Throws kUnsupported in a body.
  Variables& variables() const;

  const Destination& destination() const { return destination_; }
  const Import& import() const { return import_; }

 private:
  void LowerWithinAllowance(const Operator& op);
  void Define(const Operator& op, Part part, const std::vector<Expr>& results);
  bool IsFreshResult(Expr value) const;

  Import& import_;
  int32_t index_;
  const Subgraph& subgraph_;
  Destination destination_;
  int depth_;
  size_t first_node_ = 0;  ///< Of the operator that is being lowered.
  std::map<int32_t, DeclaredTensor> declared_;
  std::map<std::pair<int32_t, Part>, Expr> values_;
  std::map<int32_t, std::string> handles_;
};

}  // namespace triga::tflite
