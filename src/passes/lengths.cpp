#include "passes/lengths.h"

#include <algorithm>

#include "ir/ops/attention.h"
#include "ir/ops/block_matmul.h"
#include "ir/ops/conversion.h"
#include "ir/ops/convolution.h"
#include "ir/ops/indexing.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"
#include "ir/ops/pool.h"
#include "ir/ops/reduction.h"
#include "ir/ops/reshaping.h"
#include "passes/axes.h"

namespace triga::passes {
namespace {

bool IsShortIntegerVector(const Tensor& tensor) {
  return (tensor.dtype == DType::kInt64 || tensor.dtype == DType::kInt32) && !tensor.quantization &&
         tensor.shape.known() && tensor.shape.rank() <= 1 && tensor.shape.elements() <= kMaxRank;
}

PartialLengths Broadcast(PartialLengths a, PartialLengths b) {
  if (a.size() < b.size()) std::swap(a, b);
  for (size_t axis = 0; axis < b.size(); ++axis) {
    std::optional<Length>& length = a[axis + a.size() - b.size()];
    if (length == Length{1}) {
      length = b[axis];
    } else if (length != b[axis] && b[axis] != Length{1}) {
      length.reset();
    }
  }
  return a;
}

PartialLengths Picked(const PartialLengths& values, const Ints& indices) {
  PartialLengths picked;
  for (int64_t index : indices) {
    if (index < 0) index += std::ssize(values);
    if (index < 0 || index >= std::ssize(values)) return {};
    picked.push_back(values[index]);
  }
  return picked;
}

}  // namespace

void Lengths::Follow(const Node& node) {
  if (node.outputs.size() != 1) return;
  const TensorId output = node.outputs[0];
  const Tensor& tensor = graph_[output];
  if (IsShortIntegerVector(tensor)) {
    PartialLengths values = OutputValues(node);
    if (std::ssize(values) == tensor.shape.elements()) values_.try_emplace(output, std::move(values));
  }
  if (tensor.shape.ranked() && !tensor.shape.known() && !shapes_.contains(output)) Record(output, OutputShape(node));
}

SymbolicShape Lengths::Of(TensorId id) {
  const auto found = shapes_.find(id);
  return found == shapes_.end() || graph_[id].shape.known() ? Record(id, {}) : found->second;
}

bool Lengths::Same(TensorId a, TensorId b) {
  const Shape& first = graph_[a].shape;
  const Shape& second = graph_[b].shape;
  if (first.known() && second.known()) return first == second;
  return first.ranked() && second.ranked() && Of(a) == Of(b);
}

PartialLengths Lengths::Values(TensorId id) const {
  const Tensor& tensor = graph_[id];
  if (!IsShortIntegerVector(tensor)) return {};
  PartialLengths values;
  if (tensor.constant()) {
    for (const int64_t value : ToInts(tensor.view())) values.emplace_back(Length{value});
    return values;
  }
  const auto found = values_.find(id);
  return found == values_.end() ? PartialLengths(tensor.shape.elements()) : found->second;
}

// What the shape rule knows wins, and an axis of which nothing is known gets a symbol of its own.
SymbolicShape Lengths::Record(TensorId id, const PartialLengths& lengths) {
  const Shape& shape = graph_[id].shape;
  SymbolicShape result;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != kUnknown) {
      result.push_back({shape[axis]});
    } else if (std::ssize(lengths) == shape.rank() && lengths[axis] && lengths[axis]->factor >= 0) {
      result.push_back(*lengths[axis]);
    } else {
      result.push_back({1, {next_symbol_++}});
    }
  }
  if (shape.ranked() && !shape.known()) shapes_[id] = result;
  return result;
}

PartialLengths Lengths::Partial(TensorId id) {
  const SymbolicShape shape = Of(id);
  return {shape.begin(), shape.end()};
}

PartialLengths Lengths::OutputShape(const Node& node) {
  const Op& op = node.op;
  if (op.Is<Reshape>()) return Reshaped(node);
  if (node.input(0) == kNone || !graph_[node.inputs[0]].shape.ranked()) return {};
  PartialLengths shape = Partial(node.inputs[0]);
  const int rank = graph_[node.outputs[0]].shape.rank();
  if (op.Is<Unary>() || op.Is<Cast>() || op.Is<Quantize>() || op.Is<Reinterpret>() || op.Is<Softmax>() ||
      op.Is<Normalize>()) {
    return shape;
  }
  if (op.Is<Binary>() || op.Is<Compare>() || op.Is<Select>()) {
    for (const TensorId input : node.inputs) shape = Broadcast(std::move(shape), Partial(input));
    return shape;
  }
  if (op.Is<Transpose>()) return Picked(shape, PermutationOf(graph_, node));
  if (op.Is<Slice>()) return Sliced(node);
  if (op.Is<MatMul>()) return Multiplied(node);
  if (op.Is<Conv>() || op.Is<ConvTranspose>() || op.Is<Pool>()) {
    std::fill(shape.begin() + 1, shape.end(), std::nullopt);
  } else if (op.Is<Attention>() || op.Is<BlockMatMul>()) {
    shape.back().reset();
  } else if (const auto* concat = op.As<Concat>()) {
    shape[graph_[node.inputs[0]].shape.Axis(concat->axis)].reset();
  } else if (op.Is<Unsqueeze>() && graph_.IsConstant(node.input(1))) {
    for (const int64_t axis : SortedAxes(ToInts(graph_[node.inputs[1]].view()), rank)) {
      shape.insert(shape.begin() + axis, Length{1});
    }
  } else if ((op.Is<Squeeze>() || op.Is<Reduce>()) && graph_.IsConstant(node.input(1))) {
    const Ints axes = SortedAxes(ToInts(graph_[node.inputs[1]].view()), std::ssize(shape));
    if (rank != std::ssize(shape)) return Picked(shape, OtherAxes(axes, std::ssize(shape)));
  } else {
    return {};
  }
  return shape;
}

PartialLengths Lengths::Reshaped(const Node& node) {
  const PartialLengths input = Partial(node.inputs[0]);
  PartialLengths shape = Values(node.inputs[1]);
  std::optional<Length>* inferred = nullptr;
  std::optional<Length> others = Length{1};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == Length{0} && node.op.As<Reshape>()->zero_copies) {
      shape[axis] = axis < input.size() ? input[axis] : std::nullopt;
    }
    if (shape[axis] == Length{-1}) {
      inferred = &shape[axis];
    } else {
      others = Product(others, shape[axis]);
    }
  }
  if (inferred && graph_[node.inputs[0]].shape.ranked()) {
    std::optional<Length> elements = Length{1};
    for (const std::optional<Length>& length : input) elements = Product(elements, length);
    *inferred = Quotient(elements, others);
  }
  return shape;
}

PartialLengths Lengths::Sliced(const Node& node) {
  const std::optional<Ints> axes = SlicedAxes(graph_, node);
  if (!axes) return {};
  PartialLengths shape = Partial(node.inputs[0]);
  for (const int64_t axis : *axes) shape[axis].reset();
  return shape;
}

PartialLengths Lengths::Multiplied(const Node& node) {
  const PartialLengths a = Partial(node.inputs[0]);
  const PartialLengths b = Partial(node.inputs[1]);
  if (a.size() < 2 || b.size() < 2) return {};
  const MatMul& product = *node.op.As<MatMul>();
  PartialLengths shape = Broadcast({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  shape.push_back(a[a.size() - (product.transpose_a ? 1 : 2)]);
  shape.push_back(b[b.size() - (product.transpose_b ? 2 : 1)]);
  return shape;
}

PartialLengths Lengths::OutputValues(const Node& node) {
  const Op& op = node.op;
  if (op.Is<ShapeOf>()) return Partial(node.inputs[0]);
  if (node.input(0) == kNone) return {};
  PartialLengths values = Values(node.inputs[0]);
  if (IsReshaping(op) || op.Is<Cast>()) return values;
  if (op.Is<Gather>() && graph_.IsConstant(node.inputs[1]))
    return Picked(values, ToInts(graph_[node.inputs[1]].view()));
  if (op.Is<Concat>()) {
    for (size_t index = 1; index < node.inputs.size(); ++index) {
      const PartialLengths more = Values(node.inputs[index]);
      values.insert(values.end(), more.begin(), more.end());
    }
    return values;
  }
  if (op.Is<Slice>() && graph_.IsConstant(node.inputs[1]) && HasUnitSteps(graph_, node)) {
    const Ints starts = ToInts(graph_[node.inputs[1]].view());
    if (starts.size() != 1) return {};
    const int64_t size = std::ssize(values);
    const int64_t start = std::clamp<int64_t>(starts[0] < 0 ? starts[0] + size : starts[0], 0, size);
    return {values.begin() + start, values.begin() + std::min(size, start + graph_[node.outputs[0]].shape.elements())};
  }
  const auto* binary = op.As<Binary>();
  if (!binary || !binary->activation.identity()) return {};
  const PartialLengths others = Values(node.inputs[1]);
  if (others.size() != 1 && others.size() != values.size()) return {};
  if (binary->kind != BinaryKind::kMul && binary->kind != BinaryKind::kDiv) return {};
  for (size_t index = 0; index < values.size(); ++index) {
    const std::optional<Length>& other = others[others.size() == 1 ? 0 : index];
    values[index] = binary->kind == BinaryKind::kMul ? Product(values[index], other) : Quotient(values[index], other);
  }
  return values;
}

}  // namespace triga::passes
