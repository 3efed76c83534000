#include "formats/onnx/operators.h"
#include "ir/ops/reshaping.h"

// Operators that make a tensor from little or nothing.
namespace triga::onnx {
namespace {

Values Constant(const Call& call) {
  if (call.attributes().size() != 1) InvalidModel("it must have exactly one attribute");
  const AttributeMessage& value = *call.attributes()[0].second;
  switch (value.kind) {
    case AttributeKind::kTensor:
    case AttributeKind::kSparseTensor:
      return {call.scope().Constant(value.tensor)};
    case AttributeKind::kInt:
      return {call.Vector(value.ints).Squeezed(0)};
    case AttributeKind::kInts:
      return {call.Vector(value.ints)};
    case AttributeKind::kFloat:
      return {call.Scalar(DType::kFloat32, value.floats[0])};
    case AttributeKind::kFloats:
      return {call.FloatVector(value.floats)};
    default:
      Unsupported("only constants of numbers are supported");
  }
}

Expr ConstantOfShape(const Call& call) {
  if (!call.Has("value")) return call.Scalar(DType::kFloat32, 0).Expanded(call[0]);
  const Expr value = call.scope().Constant(call.Attribute("value", AttributeKind::kTensor).tensor).tensor;
  return value.Reshaped({}).Expanded(call[0]);
}

Expr EyeLike(const Call& call) {
  RequireRank(call[0], 2, "the input");
  return Equal(DiagonalNumbers(call[0]), call.Vector(call.Int("k", 0))).As(call.Type("dtype", call[0].dtype()));
}

constexpr Operator kOperators[] = {
    {"Constant", Constant},
    {"ConstantOfShape", ConstantOfShape},
    {"EyeLike", EyeLike},
    {"Range", [](const Call& call) { return Apply(Range{}, call.Inputs()); }, Precision::kFloat32},
};

}  // namespace

Family SourceOperators() { return {"Constants and generators", kOperators}; }

}  // namespace triga::onnx
