#include "ir/ops/pool.h"

#include "drivers/cpu/layers/axes.h"
#include "drivers/cpu/layers/geometry.h"
#include "drivers/cpu/layers/predicates.h"
#include "drivers/cpu/lowering.h"
#include "ir/ops/reduction.h"

// Folds over windows and over whole axes, which share a kernel.
namespace triga::cpu {
namespace {

bool IsFoldable(const Graph& graph, const Node& node) {
  return IsFloat32(graph[node.inputs[0]]) || HasIntegerKernel(graph, node);
}

Work BindPool(const Binding& binding, const Node& node, PoolCall prototype) {
  const Pool& pool = *node.op.As<Pool>();
  const Geometry geometry = Geometry::Of(pool.window, binding.ShapeOf(node.inputs[0]));
  const auto line_cells =
      static_cast<double>(geometry.x.output * geometry.y.kernel * geometry.x.kernel * geometry.channels);
  const Partition lines =
      Partition::AmongThreads(geometry.images * geometry.y.output, line_cells / binding.kernels.lanes, binding.threads);
  const auto run_line = [=, &node, &pool, kernel = binding.kernels.pool](const Frame& frame, int64_t line) {
    const auto& [images, y, x, channels] = geometry;
    const auto size = static_cast<int64_t>(SizeOf(prototype.from.dtype));
    const auto divisor = [&](const WindowAxis& axis, int64_t output, const Taps& inside) {
      return pool.kind == PoolKind::kAverage ? inside.count
                                             : Taps(axis, output, -axis.before, axis.input + axis.after).count;
    };
    const Taps rows(y, line % y.output);
    PoolCall call = prototype;
    call.channels = channels;
    for (int64_t column = 0; column < x.output; ++column) {
      const Taps columns(x, column);
      const int64_t corner = (line / y.output * y.input + rows.cell) * x.input + columns.cell;
      call.window = {frame.At(node.inputs[0]) + corner * channels * size,
                     y.dilation * x.input * channels,
                     x.dilation * channels,
                     {rows.count, columns.count}};
      call.out = frame.At(node.outputs[0]) + (line * x.output + column) * channels * size;
      if (pool.kind != PoolKind::kMax) {
        call.factor = 1 / static_cast<float>(divisor(y, line % y.output, rows) * divisor(x, column, columns));
      }
      kernel(call);
    }
  };
  return {.run = [=](const Frame& frame) { ForEach(frame, lines, [&](int64_t line, int) { run_line(frame, line); }); },
          .operations = line_cells * static_cast<double>(lines.total)};
}

/// The pool kernel over `length` pixels. Threads that have no images to share take channels.
Work ReduceColumns(const Binding& binding, const Node& node, Along along, PoolCall prototype) {
  const int64_t strip = 4 * int64_t{binding.kernels.lanes};
  const int64_t strips = CeilDiv(along.inner, strip);
  const Partition tasks =
      Partition::AmongThreads(along.outer * strips, 4.0 * static_cast<double>(along.length), binding.threads);
  return {.run = [=, &node, kernel = binding.kernels.pool](const Frame& frame) {
    const auto size = static_cast<int64_t>(SizeOf(prototype.from.dtype));
    ForEach(frame, tasks, [&](int64_t task, int) {
      const int64_t outer = task / strips;
      const int64_t first = task % strips * strip;
      PoolCall call = prototype;
      call.window = {frame.At(node.inputs[0]) + (outer * along.length * along.inner + first) * size,
                     0,
                     along.inner,
                     {1, along.length}};
      call.out = frame.At(node.outputs[0]) + (outer * along.inner + first) * size;
      call.channels = std::min(strip, along.inner - first);
      kernel(call);
    });
  }};
}

Work BindReduce(const Binding& binding, const Node& node, PoolCall prototype) {
  const Shape& shape = binding.ShapeOf(node.inputs[0]);
  const std::optional<Along> found =
      node.input(1) == kNone ? Along{.length = shape.elements()} : Along::Axes(shape, ToInts(binding[node.inputs[1]]));
  // Longer sums lose digits in float, or stop being exact for integers. The reference loop sums in double.
  constexpr int64_t kLongestSum = 1 << 16;
  if (!found || found->length == 0 || (prototype.fold == Fold::kSum && found->length > kLongestSum)) {
    return ReferenceWork(node, binding);
  }
  const Along along = *found;
  if (node.op.As<Reduce>()->kind == ReduceKind::kMean) prototype.factor = 1 / static_cast<float>(along.length);
  if (along.inner > 1 || prototype.from.dtype != DType::kFloat32) return ReduceColumns(binding, node, along, prototype);
  const Partition rows =
      Partition::AmongThreads(along.outer, 20 + static_cast<double>(along.length) / 4, binding.threads);
  return {.run = [=, &node, fold = binding.kernels.fold](const Frame& frame) {
    ForEach(frame, rows, [&](int64_t row, int) {
      frame.At<float>(node.outputs[0])[row] =
          fold(prototype.fold, frame.At<float>(node.inputs[0]) + row * along.length, along.length) * prototype.factor;
    });
  }};
}

PoolCall Prototype(const Graph& graph, const Node& node, Fold fold) {
  return {.fold = fold, .from = EncodingOf(graph[node.inputs[0]]), .to = EncodingOf(graph[node.outputs[0]])};
}

}  // namespace

std::unique_ptr<Layer> LowerPool(Lowering& lowering, const Node& node) {
  const Pool* pool = node.op.As<Pool>();
  if (!pool || pool->window.rank() > 2 || node.outputs.size() > 1 || !IsFoldable(lowering.graph, node)) return nullptr;
  const PoolCall prototype = Prototype(lowering.graph, node, pool->kind == PoolKind::kMax ? Fold::kMax : Fold::kSum);
  return MakeLayer("pool", node, [=, &node](const Binding& binding) { return BindPool(binding, node, prototype); });
}

std::unique_ptr<Layer> LowerReduce(Lowering& lowering, const Node& node) {
  const Reduce* reduce = node.op.As<Reduce>();
  if (!reduce || reduce->kind == ReduceKind::kProduct || !IsFoldable(lowering.graph, node)) return nullptr;
  const Fold fold =
      reduce->kind == ReduceKind::kMax ? Fold::kMax : (reduce->kind == ReduceKind::kMin ? Fold::kMin : Fold::kSum);
  const PoolCall prototype = Prototype(lowering.graph, node, fold);
  return MakeLayer("reduce", node, [=, &node](const Binding& binding) { return BindReduce(binding, node, prototype); });
}

}  // namespace triga::cpu
