#include "ir/partial_values.h"

#include <algorithm>

#include "ir/interpreter.h"
#include "ir/ops/conversion.h"
#include "ir/ops/elementwise.h"
#include "ir/ops/movement.h"
#include "ir/ops/rules.h"
#include "ir/ops/walk.h"

namespace triga {
namespace {

bool HasGaps(const TensorView& values) {
  return values && std::count(values.span<int64_t>().begin(), values.span<int64_t>().end(), kUnknownElement) > 0;
}

/// The gaps move like any other element, provided that what steers the move is known.
std::optional<Array> MovePartly(const Node& node, Operands values, const TensorView& output) {
  if (!node.op.Is<Concat>() && std::any_of(values.begin() + 1, values.end(), HasGaps)) return std::nullopt;
  Array result(DType::kInt64, output.shape);
  EvaluateNode(node, values, std::span(&result.view(), 1));
  return result;
}

/// The values as `dtype`, with 1 in each gap, which any operator accepts.
Array Filled(const TensorView& values, DType dtype) {
  Ints filled = ToInts(values);
  std::replace(filled.begin(), filled.end(), kUnknownElement, int64_t{1});
  Array result(dtype, values.shape);
  CastElements({DType::kInt64, values.shape, filled.data()}, result.view());
  return result;
}

/// Each element of the result is known if those that it comes from are.
Array ComputePartly(const Node& node, Operands inputs, Operands values, const TensorView& output) {
  std::vector<Array> storage;
  std::vector<TensorView> operands;
  for (size_t index = 0; index < inputs.size(); ++index) {
    operands.push_back(storage.emplace_back(Filled(values[index], inputs[index].dtype)).view());
  }
  const Array computed(output.dtype, output.shape);
  EvaluateNode(node, operands, std::span(&computed.view(), 1));

  Ints result = ToInts(computed.view());
  for (const TensorView& operand : values) {
    Walk(output.shape, {BroadcastStrides(operand.shape, output.shape)}).ForEachRun(1, [&](const Walk::Run& run) {
      if (operand.as<int64_t>()[run.operands[0].offset] == kUnknownElement) result[run.position] = kUnknownElement;
    });
  }
  return Array::Of(output.shape, result);
}

}  // namespace

std::optional<Array> EvaluatePartly(const Node& node, Operands inputs, Operands values, const TensorView& output) {
  const Op& op = node.op;
  if (op.traits().reads == Reads::kElements) return MovePartly(node, values, output);
  if (op.Is<Cast>() || op.Is<Unary>() || op.Is<Binary>() || op.Is<Compare>() || op.Is<Select>()) {
    return ComputePartly(node, inputs, values, output);
  }
  return std::nullopt;
}

}  // namespace triga
