#pragma once

#include <span>

#include "formats/onnx/call.h"

namespace triga::onnx {

/// The function that lowers an operator onto the IR, giving one tensor or several values.
class Importer {
 public:
  constexpr Importer(Expr (*import)(const Call&)) : single_(import) {}
  constexpr Importer(Values (*import)(const Call&)) : several_(import) {}
  template <class Lambda>
  constexpr Importer(Lambda lambda) : Importer(+lambda) {}

  Values operator()(const Call& call) const { return single_ ? Values{single_(call)} : several_(call); }

 private:
  Expr (*single_)(const Call&) = nullptr;
  Values (*several_)(const Call&) = nullptr;
};

/// A lowering of several steps would round after each if it ran in float16. One marked kFloat32 is given its float16
/// inputs as float32, and its results are converted back.
enum class Precision : uint8_t { kAsGiven, kFloat32 };

struct Operator {
  Values Import(const Call& call) const;

  std::string_view name;  ///< "Type" in the default domain, otherwise "domain::Type".
  Importer importer;
  Precision precision = Precision::kAsGiven;
  std::string_view limit;  ///< What it cannot do, for the manual.
};

/// The operators of one file in operators/.
struct Family {
  std::string_view title;
  std::span<const Operator> operators;
};

Family AttentionOperators();
Family BitOperators();
Family ControlFlowOperators();
Family ConvolutionOperators();
Family ElementwiseOperators();
Family IndexingOperators();
Family MatrixOperators();
Family NormalizationOperators();
Family QuantizedOperators();
Family RecurrentOperators();
Family ReductionOperators();
Family SamplingOperators();
Family SequenceOperators();
Family ShapeOperators();
Family SignalOperators();
Family SourceOperators();

std::span<const Family> AllFamilies();

/// Null if there is none of that name.
const Operator* FindOperator(std::string_view name);

/// The ordinary operator `name` applied to `inputs`, with the attributes of `call`.
Expr ImportAs(std::string_view name, const Call& call, const Exprs& inputs);

/// Whether the application has an operator for `node`. `catalog` may be null.
bool IsCustom(const NodeMessage& node, const CustomOpCatalog* catalog);
Values ImportCustom(const Call& call, const CustomOpCatalog& catalog);

}  // namespace triga::onnx
