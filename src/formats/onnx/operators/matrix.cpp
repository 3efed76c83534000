#include "formats/onnx/operators.h"
#include "formats/onnx/operators/blocks.h"
#include "formats/onnx/operators/einsum.h"
#include "ir/ops/matmul.h"
#include "ir/ops/numerical.h"

namespace triga::onnx {
namespace {

Expr Scaled(Expr x, float factor) { return factor == 1 ? x : x * factor; }

Expr Gemm(const Call& call) {
  const Expr a = call[0];
  const Expr b = call[1];
  RequireRank(b, 2, "B");
  const MatMul op{call.Flag("transA") && a.shape().rank() != 1, call.Flag("transB")};
  const float alpha = call.Float("alpha", 1);
  const float beta = call.Float("beta", 1);
  if (!call.Optional(2) || beta == 0) return Scaled(MultiplyBy(op, a, call.value(1)), alpha);

  const Expr c = Scaled(call[2], beta);
  const int64_t columns = b.length(op.transpose_b ? 0 : 1);
  if (alpha == 1 && columns != kUnknown) {
    if (c.shape() == Shape{columns}) return MultiplyBy(op, a, call.value(1), c);
    if (c.shape() == Shape{1, columns} && a.shape().rank() > 1) return MultiplyBy(op, a, call.value(1), c.Squeezed(0));
  }
  return Scaled(MultiplyBy(op, a, call.value(1)), alpha) + c;
}

Expr MatMulInteger(const Call& call) {
  Expr a_zero = call.Optional(2);
  if (a_zero && a_zero.shape().rank() == 1 && a_zero.length(0) != 1) a_zero = a_zero.Unsqueezed(1);
  return Apply(IntegerMatMul{}, {call[0], call[1], a_zero, call.Optional(3)});
}

Expr GroupedMatMul(const Call& call) {
  const Expr rows = call[0].Unsqueezed({1, 2});
  const Expr product = Apply(MatMul{.transpose_b = call.Flag("transB")}, {rows, call[1].Gathered(0, call[2])});
  return call.Optional(3) ? product.Squeezed(2) + call[3].Gathered(0, call[2]) : product.Squeezed(2);
}

Expr FusedMatMul(const Call& call) {
  if (call.Flag("transBatchA") || call.Flag("transBatchB")) Unsupported("transposed batch axes are not supported");
  return Scaled(Apply(MatMul{call.Flag("transA"), call.Flag("transB")}, {call[0], call[1]}), call.Float("alpha", 1));
}

constexpr Operator kMatrixOperators[] = {
    {"Det", [](const Call& call) { return Apply(Determinant{}, {call[0]}); }},
    {"Einsum", [](const Call& call) { return Einsum(call.String("equation", ""), call.Inputs()); }},
    {"Gemm", Gemm},
    {"GroupedMatMul", GroupedMatMul},
    {"MatMul", [](const Call& call) { return MultiplyBy({}, call[0], call.value(1)); }},
    {"MatMulInteger", MatMulInteger},
    {"com.microsoft::FusedMatMul", FusedMatMul, Precision::kAsGiven, "No transposed batch axes"},
};

}  // namespace

Family MatrixOperators() { return {"Matrices", kMatrixOperators}; }

}  // namespace triga::onnx
