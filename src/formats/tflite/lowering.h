#pragma once

#include <span>
#include <variant>

#include "base/error.h"
#include "formats/tflite/scope.h"

// What a lowering is written with. It states an operator's formula on real numbers, and the scope then gives each
// result the type and quantization that the file declares.
namespace triga::tflite {

/// One operator of the file, as its lowering sees it.
class Call {
 public:
  Call(Scope& scope, const Operator& op, Part part) : scope_(scope), op_(op), part_(part) {}

  Scope& scope() const { return scope_; }
  Builder& builder() const { return scope_.destination().builder; }
  const Operator& op() const { return op_; }
  /// Which part of a complex result is wanted.
  Part part() const { return part_; }

  bool Has(size_t input) const { return input < op_.inputs.size() && op_.inputs[input] >= 0; }
  /// The index of an input's tensor. This and what follows throw kInvalidModel if the input is omitted.
  int32_t TensorOf(size_t input) const;
  Expr operator[](size_t input) const { return scope_.Value(TensorOf(input), part_); }
  Expr Optional(size_t input) const { return Has(input) ? (*this)[input] : Expr(); }
  std::vector<Expr> Inputs(size_t first = 0) const;
  /// An input of integers, as an int64 vector.
  Expr Vector(size_t input) const;
  /// The values of such an input. Throws kUnsupported unless it is a constant.
  Ints Constants(size_t input) const;
  int64_t Constant(size_t input) const;

  size_t outputs() const { return op_.outputs.size(); }
  const Tensor& Output(size_t output = 0) const { return scope_.Declared(OutputTensor(output)).tensor; }
  int32_t OutputTensor(size_t output) const;
  /// `value` as the first output stores it.
  Expr Stored(Expr value) const { return scope_.Stored(value, OutputTensor(0)); }

  auto Get(const auto& option) const { return op_.Get(option); }
  Function Activation(const Choice& option) const;

 private:
  Scope& scope_;
  const Operator& op_;
  Part part_;
};

struct Lowering {
  std::vector<Expr> operator()(const Call& call) const;

  std::string_view name;
  std::variant<Expr (*)(const Call&), std::vector<Expr> (*)(const Call&)> function;
  /// Whether it can give a complex result, by being called once for each part.
  bool by_parts = false;
};

inline constexpr bool kByParts = true;

// One for each file of lowerings/.
std::span<const Lowering> ControlFlowLowerings();
std::span<const Lowering> DetectionLowerings();
std::span<const Lowering> ElementwiseLowerings();
std::span<const Lowering> FourierLowerings();
std::span<const Lowering> IndexingLowerings();
std::span<const Lowering> LayerLowerings();
std::span<const Lowering> MovementLowerings();
std::span<const Lowering> RecurrentLowerings();
std::span<const Lowering> ReductionLowerings();
std::span<const Lowering> ShapeLowerings();
std::span<const Lowering> SliceLowerings();
std::span<const Lowering> WindowLowerings();

/// Null if neither Triga nor the application has the operator.
const Lowering* FindLowering(const Operator& op, const CustomOpCatalog* custom_ops);

/// `x`, with no node if the activation is the identity.
Expr Activated(Expr x, const Function& activation);

/// The integers of `x`, which stand for nothing else.
Expr StoredIntegers(Expr x);

/// `x` as float32 if it is quantized.
Expr RealValues(Expr x);

}  // namespace triga::tflite
