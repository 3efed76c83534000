#include "ir/ops/matmul.h"

#include "base/rounding.h"
#include "drivers/opencl/lowering/operators.h"
#include "drivers/opencl/lowering/product.h"
#include "drivers/opencl/lowering/rows.h"
#include "ir/ops/attention.h"

namespace triga::opencl {
namespace {

Value Transposed(Value matrices) {
  const int last = matrices.shape.rank() - 1;
  std::swap(matrices.shape[last - 1], matrices.shape[last]);
  std::swap(matrices.strides[last - 1], matrices.strides[last]);
  return matrices;
}

Shape BatchOf(const Value& matrices) { return Shape(std::span(matrices.shape.begin(), matrices.shape.rank() - 2)); }

}  // namespace

void LowerMatMul(Planner& planner, const Node& node) {
  const MatMul& matmul = *node.op.As<MatMul>();
  Value a = planner.Read(node.inputs[0]);
  if (a.shape.rank() == 1) a = *a.Reshaped({1, a.shape[0]});
  if (matmul.transpose_a) a = Transposed(a);

  const Shape& b = planner.TypeOf(node.inputs[1]).shape;
  const int64_t columns = b.rank() == 1 ? 1 : b[b.rank() - (matmul.transpose_b ? 2 : 1)];
  const Value weights = PackWeights(planner, node, 1, [&](const Value& value) {
    if (b.rank() == 1) return *value.Reshaped({b[0], 1});
    return matmul.transpose_b ? Transposed(value) : value;
  });

  // Under one matrix of weights, the whole batch is one tall matrix.
  if (b.rank() <= 2) a = planner.Reshaped(a, {a.shape.Product(0, a.shape.rank() - 1), a.shape.back()});
  Shape shape = Broadcast(BatchOf(a), BatchOf(weights));
  shape.push_back(a.shape[a.shape.rank() - 2]);
  shape.push_back(columns);
  AddProductOfNode(planner, node, {.x = a, .weights = weights, .activation = matmul.activation, .label = "matmul"},
                   [&](const Value& value) { return planner.Reshaped(value, shape); });
}

void LowerIntegerMatMul(Planner& planner, const Node& node) {
  const Value x = planner.Dense(planner.Read(node.inputs[0]));
  const Value weights = planner.Dense(planner.Read(node.inputs[1]));
  const Value y = planner.TemporaryFor(node.outputs[0]);
  const auto zero_point = [&](size_t operand) {
    return node.input(operand) == kNone ? x.block : planner.Dense(planner.Read(node.inputs[operand])).block;
  };
  const IntegerProductArguments arguments{.rows = Narrow(x.shape.Product(0, x.shape.rank() - 1)),
                                          .columns = Narrow(weights.shape[1]),
                                          .depth = Narrow(weights.shape[0]),
                                          .x = {x.dtype == DType::kInt8, node.input(2) != kNone},
                                          .weights = {weights.dtype == DType::kInt8, node.input(3) != kNone}};
  planner.Add({.program = "integer_product",
               .arguments = {ByValue(arguments), x.block, weights.block, zero_point(2), zero_point(3), y.block},
               .grids = {Grid::Of(CeilDiv(arguments.rows, kIntegerTileRows) * CeilDiv(arguments.columns, 4))},
               .label = "matmul int8",
               .operations = 2.0 * static_cast<double>(y.shape.elements()) * arguments.depth});
  planner.Write(node.outputs[0], y);
}

void LowerAttention(Planner& planner, const Node& node) {
  const Value q = planner.Read(node.inputs[0]);
  const Value k = planner.Read(node.inputs[1]);
  const Value v = planner.Read(node.inputs[2]);
  const Value mask = planner.Read(node.input(3));
  const DType storage = planner.target().style.storage();
  const int64_t batch = q.shape[0];
  const int64_t heads = q.shape[1];
  const int64_t queries = q.shape[2];
  const int64_t groups = k.shape[1];
  // [B, heads, rows, columns] as [B, groups, heads in a group, rows, columns]. Keys and values have one in each.
  const auto grouped = [&](const Value& value) {
    return *value.Reshaped({batch, groups, value.shape[1] / groups, value.shape[2], value.shape[3]});
  };

  const Value scores = planner.Temporary(storage, {batch, heads, queries, k.shape[2]});
  if (scores.shape.elements() > 0) {
    const Value stored_mask = mask && mask.dtype != storage ? planner.DenseReal(mask) : mask;
    AddProduct(planner,
               {.x = grouped(q),
                .weights = Pack(planner, {.matrices = Transposed(grouped(k)), .scale = node.op.As<Attention>()->scale}),
                .y = grouped(scores),
                .addend = mask ? grouped(stored_mask.BroadcastTo(scores.shape)) : mask,
                .label = "attention scores"});
  }
  const Value attention = AttentionWeights(planner, scores);

  // Models go on to put the heads of each query side by side, so they are written that way.
  const Value y = planner.Temporary(storage, {batch, queries, heads, v.shape[3]}).Permuted({0, 2, 1, 3});
  AddProduct(
      planner,
      {.x = grouped(attention), .weights = Pack(planner, {grouped(v)}), .y = grouped(y), .label = "attention values"});
  planner.Write(node.outputs[0], y);
}

}  // namespace triga::opencl
