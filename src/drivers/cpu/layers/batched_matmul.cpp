#include "drivers/cpu/layers/ending.h"
#include "drivers/cpu/layers/matrices.h"
#include "ir/ops/matmul.h"

// Products of two run-time operands. Each is read through its Transposes, and B is packed a panel at a time.
namespace triga::cpu {
namespace {

/// NumPy's rule for a vector: a row on the left, a column on the right.
View AsMatrices(View view, bool is_left) {
  if (view.shape.rank() != 1) return view;
  if (is_left) return {{1, view.shape[0]}, {0, view.strides[0]}, view.offset};
  return {{view.shape[0], 1}, {view.strides[0], 0}, view.offset};
}

Work BindMatMul(const Binding& binding, const Node& node, const Source& left, const Source& right) {
  const MatMul& op = *node.op.As<MatMul>();
  const Kernels& kernels = binding.kernels;
  const View a_view = AsMatrices(left.Resolve(binding), true);
  const View b_view = AsMatrices(right.Resolve(binding), false);
  const Matrices a = op.transpose_a ? Matrices(left.root(), a_view).Transposed() : Matrices(left.root(), a_view);
  const Matrices b = op.transpose_b ? Matrices(right.root(), b_view).Transposed() : Matrices(right.root(), b_view);
  const Panels panels = Panels::Of(b.extent.rows, b.extent.columns, kernels.lanes, kernels.panel_vectors);

  const int rank = std::max(a_view.shape.rank(), b_view.shape.rank());
  Loops<2> batches;
  for (int axis = 0; axis < rank - 2; ++axis) {
    batches.Add({binding.ShapeOf(node.outputs[0])[axis],
                 {BroadcastStep(a_view, axis, rank), BroadcastStep(b_view, axis, rank)}});
  }
  constexpr int64_t kBandFloats = 96 << 10;
  Partition bands = Partition::OfAtMost(a.extent.rows, std::max<int64_t>(48, kBandFloats / (panels.depth + 1)));
  const double operations =
      2.0 * static_cast<double>(binding.ShapeOf(node.outputs[0]).elements()) * static_cast<double>(panels.depth);
  const int threads = UsefulThreads(operations / (4 * kernels.lanes), binding.threads);
  const bool splits_panels = batches.count() < 2 * threads && panels.count() >= threads;
  if (batches.count() < 2 * threads && !splits_panels) bands = bands.EvenFor(threads);
  const Partition columns = Partition{panels.count(), 1}.EvenFor(splits_panels ? threads : 1);
  const int64_t count = batches.count() * bands.parts * columns.parts;
  const Partition tasks =
      Partition::AmongThreads(count, operations / static_cast<double>(count * 4 * kernels.lanes), threads);

  const auto run_task = [=, &kernels, &node, &op](const Frame& frame, int64_t task, float* packed) {
    const int64_t batch = task / columns.parts / bands.parts;
    const Interval rows = bands[task / columns.parts % bands.parts];
    const auto [a_start, b_start] = batches.OffsetsOf(batch);
    const Rows<const float> from = a.RowsAt(kernels, frame, a_start, rows, packed + panels.depth * panels.width);
    const FloatEnding rest(kernels, {.after = op.activation});
    const Interval which = columns[task % columns.parts];
    for (int64_t panel = which.begin; panel < which.end; ++panel) {
      const Panels one{panels.depth, panels.Columns(panel), panels.width, panels.lanes};
      const int64_t first = (batch * a.extent.rows + rows.begin) * panels.columns + panels.First(panel);
      const Rows<float> out{frame.At<float>(node.outputs[0]) + first, panels.columns};
      PackMatrix(kernels, b.At(frame, b_start + panels.First(panel) * b.column_step), one, packed);
      MultiplyRows(kernels, from, rows.size(), packed, one, {.out = out, .bounds = rest.bounds()});
      rest.Finish(out, {}, {rows.size(), one.columns});
    }
  };
  return {.run =
              [=](const Frame& frame) {
                ForEach(frame, tasks,
                        [&](int64_t task, int thread) { run_task(frame, task, frame.Scratch<float>(thread)); });
              },
          .scratch_bytes = (panels.depth * panels.width + a.ScratchFloats(bands.largest())) * sizeof(float),
          .operations = operations};
}

}  // namespace

std::unique_ptr<Layer> LowerBatchedMatMul(Lowering& lowering, const Node& node) {
  if (!node.op.Is<MatMul>() || !IsFloat32(lowering[node.inputs[0]])) return nullptr;
  const Source left(lowering, node.inputs[0]);
  const Source right(lowering, node.inputs[1]);
  auto layer = MakeLayer("batched matmul", node,
                         [=, &node](const Binding& binding) { return BindMatMul(binding, node, left, right); });
  layer->inputs = {left.root(), right.root()};
  return layer;
}

}  // namespace triga::cpu
