#include "analysis/conform/case.h"

#include <algorithm>
#include <cmath>

#include "base/hash.h"
#include "ir/elements.h"
#include "ir/interpreter.h"
#include "ir/ops/pool.h"
#include "ir/ops/resize.h"

namespace triga::conform {
namespace {

Array MakeValues(TensorView type, Interval interval, uint64_t seed) {
  Array values(type.dtype, type.shape);
  type.data = values.view().data;
  const double steps_per_unit = IsFloat(type.dtype) || type.quantization ? 64 : 1;
  const auto first = static_cast<int64_t>(std::ceil(interval.low * steps_per_unit));
  const auto choices = static_cast<uint64_t>(std::floor(interval.high * steps_per_unit) - first + 1);
  std::vector<float> reals(type.shape.elements());
  for (uint64_t i = 0; i < reals.size(); ++i) {
    const uint64_t random = Hash(std::as_bytes(std::span(&i, 1)), seed);
    reals[i] = static_cast<float>((first + static_cast<int64_t>(random % choices)) / steps_per_unit);
    if (IsFloat(type.dtype)) reals[i] = static_cast<float>(Half(reals[i]));
  }
  (type.quantization ? ConvertValues : CastElements)({DType::kFloat32, type.shape, reals.data()}, type);
  return values;
}

std::vector<Array> MakeInputsOf(const Graph& graph, std::span<const Interval> intervals, uint64_t seed,
                                int64_t length) {
  std::vector<Array> inputs;
  for (const TensorId id : graph.inputs) {
    TensorView type = graph[id].type();
    for (int axis = 0; axis < type.shape.rank(); ++axis) {
      if (type.shape[axis] == kUnknown) type.shape[axis] = length;
    }
    inputs.push_back(MakeValues(type, intervals[inputs.size()], seed << 16 | inputs.size()));
  }
  return inputs;
}

uint64_t SeedOfConstant(const Graph& graph) { return ~graph.tensors.size(); }

}  // namespace

bool Case::dynamic() const {
  return std::ranges::any_of(region->inputs, [&](TensorId id) { return !(*region)[id].shape.known(); });
}

std::vector<Array> Case::MakeInputs(uint64_t seed, int64_t length) const {
  return MakeInputsOf(*region, intervals, seed, length);
}

TensorId CaseBuilder::Input(DType dtype, const Shape& shape, Interval interval) {
  intervals_.push_back(interval);
  return builder_.Input(fmt::format("input{}", graph_.inputs.size()), dtype, shape);
}

TensorId CaseBuilder::Input(const Shape& shape, Interval interval) {
  const TensorId id = Input(number_.dtype, shape, interval);
  if (number_.quantized) Quantize(id, interval);
  return id;
}

TensorId CaseBuilder::Constant(DType dtype, const Shape& shape, Interval interval) {
  return Constant(MakeValues({dtype, shape}, interval, SeedOfConstant(graph_)));
}

TensorId CaseBuilder::Constant(const Shape& shape, Interval interval) {
  const TensorId id = graph_.AddTensor({.dtype = number_.dtype, .shape = shape});
  if (number_.quantized) Quantize(id, interval);
  graph_[id].data = Blob(MakeValues(graph_[id].type(), interval, SeedOfConstant(graph_)).Release());
  return id;
}

TensorId CaseBuilder::Weights(const Shape& shape, int axis) {
  if (!number_.quantized) return Constant(shape, {-0.5, 0.5});
  const TensorId id = Constant(DType::kInt8, shape, {-127, 127});
  Quantization quantization{.zero_points = std::vector<int32_t>(shape[axis]), .axis = shape[axis] > 1 ? axis : 0};
  for (int64_t i = 0; i < shape[axis]; ++i) quantization.scales.push_back(static_cast<float>(2 + i % 3) / 1024);
  graph_[id].quantization = std::make_shared<const Quantization>(std::move(quantization));
  return id;
}

TensorId CaseBuilder::Bias(int64_t length, TensorId x, TensorId weights) {
  if (!number_.quantized) return Constant({length});
  Quantization quantization{.scales = graph_[weights].quantization->scales};
  for (float& scale : quantization.scales) scale *= graph_[x].quantization->scales[0];
  quantization.zero_points.resize(quantization.scales.size());
  const TensorId id = Constant(DType::kInt32, {length}, {-9000, 9000});
  graph_[id].quantization = std::make_shared<const Quantization>(std::move(quantization));
  return id;
}

/// The range is widened to a power of two, so that rounding in a machine's mathematical library cannot change it.
void CaseBuilder::Quantize(TensorId id, Interval interval) {
  const double reach = std::exp2(std::ceil(std::log2(std::max({-interval.low, interval.high, 1e-3}) * 0.99)));
  const IntegerRange stored = RangeOf(number_.dtype);
  const int64_t half = (stored.highest - stored.lowest + 1) / 2;
  graph_[id].dtype = number_.dtype;
  graph_[id].quantization = std::make_shared<const Quantization>(
      Quantization{{static_cast<float>(reach * 1.0625 / half)}, {static_cast<int32_t>(stored.lowest + half - 3)}});
}

Interval CaseBuilder::Observe(TensorId id) const {
  Graph so_far = graph_;
  so_far.outputs = {id};
  const std::vector<Array> inputs = MakeInputsOf(so_far, intervals_, 0, 2);
  std::vector<TensorView> views;
  for (const Array& input : inputs) views.push_back(input.view());
  const std::vector<float> values = ToFloats(Interpret(so_far, views)[0].view());
  const auto [low, high] = std::ranges::minmax(values);
  return {low, high};
}

TensorId CaseBuilder::Add(const Op& op, std::vector<TensorId> inputs, size_t results) {
  builder_.SetOrigins({{std::string(op.name()), fmt::format("node{}", graph_.nodes.size())}});
  const TensorId first_input = inputs[0];
  const TensorId result = builder_.Add(op, std::move(inputs), results)[0];
  if (!number_.quantized || op.traits().reads != Reads::kValues || !IsFloat(graph_[result].dtype)) return result;
  if (op.Is<Pool>() || op.Is<Resize>()) {
    graph_[result].dtype = number_.dtype;
    graph_[result].quantization = graph_[first_input].quantization;
  } else {
    Quantize(result, Observe(result));
  }
  return result;
}

TensorId CaseBuilder::AddQuantized(const Op& op, std::vector<TensorId> inputs, DType dtype, Quantization quantization) {
  const TensorId result =
      graph_.AddTensor({.dtype = dtype, .quantization = std::make_shared<const Quantization>(std::move(quantization))});
  builder_.Append({op, std::move(inputs), {result}, {{std::string(op.name()), "node"}}});
  return result;
}

Case CaseBuilder::Finish(std::string_view name) && {
  const Uses uses(graph_);
  for (const Node& node : graph_.nodes) {
    for (const TensorId id : node.outputs) {
      if (uses.readers(id).empty()) graph_.outputs.push_back(id);
    }
  }
  return {fmt::format("{} ({}{})", name, number_.quantized ? "quantized " : "", number_.dtype),
          std::make_shared<const Graph>(std::move(graph_)), std::move(intervals_)};
}

void CaseList::Add(std::string_view name, std::span<const Number> numbers, FunctionRef<void(CaseBuilder&)> build) {
  for (const Number number : numbers) {
    CaseBuilder builder(number);
    build(builder);
    cases.push_back(std::move(builder).Finish(name));
  }
}

}  // namespace triga::conform
