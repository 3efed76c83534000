#include "drivers/cpu/layers/append.h"

#include <optional>

#include "drivers/cpu/layers/matrices.h"
#include "ir/ops/append.h"
#include "ir/ops/attention.h"
#include "ir/ops/movement.h"
#include "ir/ops/reshaping.h"

// Adds rows to a decoder's keys or values. Given room for them, it leaves the past where it is.
namespace triga::cpu {
namespace {

bool AddsRows(const Graph& graph, const Node& node) {
  const Tensor& present = graph[node.outputs[0]];
  if (!IsFloat32(present) || present.shape.rank() != 4) return false;
  const Concat* concat = node.op.As<Concat>();
  return node.op.Is<Append>() || (concat && node.inputs.size() == 2 && present.shape.Axis(concat->axis) == 2);
}

/// Whether the tensor's elements are read only as keys or values, if `may_slice` also through one Slice.
bool OnlyAttentionReads(const Graph& graph, const Uses& uses, TensorId id, bool may_slice) {
  return std::ranges::all_of(uses.readers(id), [&](NodeId reader) {
    const Node& node = graph.nodes[reader];
    if (node.op.Is<Slice>()) {
      return may_slice && !uses.IsOutput(node.outputs[0]) && OnlyAttentionReads(graph, uses, node.outputs[0], false);
    }
    return node.op.Is<ShapeOf>() || (node.op.Is<Attention>() && node.inputs[0] != id && node.input(3) != id);
  });
}

std::optional<Growth> GrowthOf(const Graph& graph, const Uses& uses, const Node& node) {
  if (!AddsRows(graph, node)) return {};
  const auto input = std::ranges::find(graph.inputs, node.inputs[0]);
  const auto output = std::ranges::find(graph.outputs, node.outputs[0]);
  if (input == graph.inputs.end() || output == graph.outputs.end()) return {};
  const auto reads_elements = [&](NodeId reader) { return !graph.nodes[reader].op.Is<ShapeOf>(); };
  if (std::ranges::count_if(uses.readers(*input), reads_elements) != 1) return {};
  if (!OnlyAttentionReads(graph, uses, *output, true)) return {};
  return Growth{static_cast<size_t>(input - graph.inputs.begin()), static_cast<size_t>(output - graph.outputs.begin())};
}

struct BoundAppend {
  void operator()(const Frame& frame) const {
    const int64_t room = frame.rooms[present];
    const auto [count, width] = rows.matrices.extent;
    for (int64_t matrix = 0; matrix < batch * heads; ++matrix) {
      float* to = frame.At<float>(present) + matrix * (room != 0 ? room : length) * width;
      const int64_t start = Start(frame, matrix / heads);
      if (room == 0) std::copy_n(frame.At<float>(past) + matrix * past_length * width, past_length * width, to);
      std::fill(to + past_length * width, to + length * width, 0.0f);
      CopyMatrix(kernels, rows.At(frame, matrix / heads, matrix % heads), {to + start * width, width}, {count, width});
    }
  }

  int64_t Start(const Frame& frame, int64_t sequence) const {
    if (starts == kNone) return past_length;
    const TensorView view{starts_type, {}, frame.At(starts)};
    return Append::CheckedStart(view, sequence, rows.matrices.extent.rows, length);
  }

  const Kernels& kernels;
  TensorId past, present, starts;
  DType starts_type;
  Heads rows;
  int64_t batch, heads, past_length, length;
};

}  // namespace

std::vector<Growth> FindGrowths(const Graph& graph) {
  const Uses uses(graph);
  std::vector<Growth> growths;
  for (const Node& node : graph.nodes) {
    if (const std::optional<Growth> growth = GrowthOf(graph, uses, node)) growths.push_back(*growth);
  }
  return growths;
}

std::unique_ptr<Layer> LowerAppend(Lowering& lowering, const Node& node) {
  const bool takes =
      node.op.Is<Append>() ? AddsRows(lowering.graph, node) : GrowthOf(lowering.graph, lowering.uses, node).has_value();
  if (!takes) return nullptr;
  const Source rows(lowering, node.inputs[Append::kRows]);
  const TensorId starts = node.input(Append::kStarts);
  auto layer = MakeLayer("append", node, [=, &node](const Binding& binding) {
    const Shape& shape = binding.ShapeOf(node.outputs[0]);
    return Work{BoundAppend{.kernels = binding.kernels,
                            .past = node.inputs[Append::kPast],
                            .present = node.outputs[0],
                            .starts = starts,
                            .starts_type = starts == kNone ? DType::kNone : binding[starts].dtype,
                            .rows = {rows.root(), rows.Resolve(binding)},
                            .batch = shape[0],
                            .heads = shape[1],
                            .past_length = binding.ShapeOf(node.inputs[Append::kPast])[2],
                            .length = shape[2]}};
  });
  layer->inputs = {node.inputs[Append::kPast], rows.root(), starts};
  return layer;
}

}  // namespace triga::cpu
