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

/// A Pool bound to shapes.
class PoolLines {
 public:
  PoolLines(const Binding& binding, const Node& node, const PoolCall& prototype)
      : node_(node),
        pool_(*node.op.As<Pool>()),
        geometry_(Geometry::Of(pool_.window, binding, node.inputs[0])),
        out_step_(binding.PixelStep(node.outputs[0])),
        prototype_(prototype),
        kernels_(binding.kernels) {}

  Work Whole(int threads) const {
    const auto& [images, y, x, channels, step] = geometry_;
    const auto line_cells = static_cast<double>(x.output * y.kernel * x.kernel * channels);
    const Partition lines = Partition::AmongThreads(images * y.output, line_cells / kernels_.lanes, threads);
    return {.run = [*this, lines](
                       const Frame& frame) { ForEach(frame, lines, [&](int64_t line, int) { RunLine(frame, line); }); },
            .operations = line_cells * static_cast<double>(lines.total)};
  }

  LineWork ByLines() const {
    LineWork work = geometry_.Lines(node_.inputs[0]);
    work.run = [*this](const Frame& frame, int64_t image, Interval lines) {
      for (int64_t line = lines.begin; line < lines.end; ++line) RunLine(frame, image * geometry_.y.output + line);
    };
    return work;
  }

 private:
  int64_t Divisor(const WindowAxis& axis, int64_t output, const Taps& inside) const {
    return pool_.kind == PoolKind::kAverage ? inside.count
                                            : Taps(axis, output, -axis.before, axis.input + axis.after).count;
  }

  /// `line` counts through all images.
  void RunLine(const Frame& frame, int64_t line) const {
    const auto& [images, y, x, channels, step] = geometry_;
    const auto size = static_cast<int64_t>(SizeOf(prototype_.from.dtype));
    const Taps rows(y, line % y.output);
    const int64_t first_pixel = (line / y.output * y.input + rows.cell) * x.input;
    const int64_t row_divisor = Divisor(y, line % y.output, rows);
    PoolCall call = prototype_;
    call.channels = channels;
    for (int64_t column = 0; column < x.output; ++column) {
      const Taps columns(x, column);
      call.window = {frame.At(node_.inputs[0]) + (first_pixel + columns.cell) * step * size,
                     y.dilation * x.input * step,
                     x.dilation * step,
                     {rows.count, columns.count}};
      call.out = frame.At(node_.outputs[0]) + (line * x.output + column) * out_step_ * size;
      if (pool_.kind != PoolKind::kMax) call.factor = 1 / static_cast<float>(row_divisor * Divisor(x, column, columns));
      kernels_.pool(call);
    }
  }

  const Node& node_;
  const Pool& pool_;
  Geometry geometry_;
  int64_t out_step_;
  PoolCall prototype_;
  const Kernels& kernels_;
};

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
  auto layer = MakeLayer(
      "pool", node,
      [=, &node](const Binding& binding) { return PoolLines(binding, node, prototype).Whole(binding.threads); },
      [=, &node](const Binding& binding) { return PoolLines(binding, node, prototype).ByLines(); });
  layer->may_nest = {node.inputs[0], node.outputs[0]};
  return layer;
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
