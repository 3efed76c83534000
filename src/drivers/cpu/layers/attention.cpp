#include "ir/ops/attention.h"

#include <optional>

#include "drivers/cpu/layers/matrices.h"
#include "ir/ops/movement.h"

// Attention a block of queries at a time, so that the scores stay in cache. The Transposes that split and join heads
// are never made: q, k and v are read through theirs, and the result is written through its own.
namespace triga::cpu {
namespace {

/// A tensor of [batch, head, rows, columns].
struct Heads {
  Heads(TensorId tensor, const View& view)
      : matrices(tensor, view), batch_step(BroadcastStep(view, 0, 4)), head_step(BroadcastStep(view, 1, 4)) {}

  int64_t Start(int64_t batch, int64_t head) const { return batch * batch_step + head * head_step; }

  Matrices matrices;
  int64_t batch_step;
  int64_t head_step;
};

struct BoundAttention {
  /// Keys and values are packed once for all the consecutive tasks that use them.
  void Run(const Frame& frame, Interval tasks, float* scratch) const {
    float* packed_keys = scratch;
    float* packed_values = packed_keys + keys.elements();
    int64_t packed_group = -1;
    for (int64_t task = tasks.begin; task < tasks.end; ++task) {
      const int64_t batch = task / blocks.parts / heads;
      const int64_t head = task / blocks.parts % heads;
      const int64_t group = head / heads_in_group;
      if (std::exchange(packed_group, batch * heads + group) != batch * heads + group) {
        PackMatrix(kernels, k.matrices.Transposed().At(frame, k.Start(batch, group)), keys, packed_keys);
        PackMatrix(kernels, v.matrices.At(frame, v.Start(batch, group)), values, packed_values);
      }
      const Interval rows = blocks[task % blocks.parts];
      const Rows<float> scores{packed_values + values.elements(), score_step()};
      float* spare = scores.data + blocks.largest() * scores.step;
      MultiplyRows(kernels, q.matrices.RowsAt(kernels, frame, q.Start(batch, head), rows, spare), rows.size(),
                   packed_keys, keys, {scores});
      for (int64_t row = 0; row < rows.size(); ++row) {
        float* line = scores.data + row * scores.step;
        const Interval one{rows.begin + row, rows.begin + row + 1};
        const float* added =
            mask ? mask->matrices.RowsAt(kernels, frame, mask->Start(batch, head), one, spare).data : nullptr;
        kernels.softmax({.in = line,
                         .out = line,
                         .length = keys.columns,
                         .scale = scale,
                         .mask = added,
                         .zero_if_all_masked = true});
      }
      const StridedMatrix to = out.matrices.At(frame, out.Start(batch, head), rows.begin);
      MultiplyRows(kernels, {scores.data, scores.step}, rows.size(), packed_values, values,
                   {{const_cast<float*>(to.data), to.row_step}});
    }
  }

  int64_t score_step() const { return keys.padded_columns(); }

  size_t ScratchBytes() const {
    const int64_t spare = std::max(q.matrices.ScratchFloats(blocks.largest()), keys.columns);
    return (keys.elements() + values.elements() + blocks.largest() * score_step() + spare) * sizeof(float);
  }

  const Kernels& kernels;
  Heads q, k, v, out;
  std::optional<Heads> mask;
  int64_t heads;
  int64_t heads_in_group;
  float scale;
  Panels keys;
  Panels values;
  Partition blocks;
};

class AttentionLayer final : public Layer {
 public:
  AttentionLayer(Lowering& lowering, const Node& node)
      : scale_(node.op.As<Attention>()->scale), result_(node.outputs[0]) {
    name = "attention";
    outputs = node.outputs;
    for (const TensorId input : node.inputs) {
      if (input != kNone) inputs.push_back(sources_.emplace_back(lowering, input).root());
    }
    const NodeId reader = lowering.uses.OnlyReader(result_);
    const Transpose* transpose = lowering.IsFree(reader) ? lowering.graph.nodes[reader].op.As<Transpose>() : nullptr;
    if (transpose && transpose->permutation.size() == 4 && transpose->permutation[3] == 3) {
      lowering.Absorb(reader);
      permutation_ = transpose->permutation;
      outputs = lowering.graph.nodes[reader].outputs;
    }
  }

  Work Bind(const Binding& binding) const override {
    const Kernels& kernels = binding.kernels;
    const View q = sources_[0].Resolve(binding);
    const View k = sources_[1].Resolve(binding);
    const View v = sources_[2].Resolve(binding);
    View out = View::Dense(binding.ShapeOf(result_));
    const Shape written = DenseStrides(binding.ShapeOf(outputs[0]));
    for (int axis = 0; axis < 4; ++axis) out.strides[permutation_[axis]] = written[axis];

    constexpr int64_t kBlockQueries = 48;
    BoundAttention bound{.kernels = kernels,
                         .q = {inputs[0], q},
                         .k = {inputs[1], k},
                         .v = {inputs[2], v},
                         .out = {outputs[0], out},
                         .heads = q.shape[1],
                         .heads_in_group = q.shape[1] / k.shape[1],
                         .scale = scale_,
                         .keys = Panels::Of(k.shape[3], k.shape[2], kernels.lanes, kernels.panel_vectors),
                         .values = Panels::Of(v.shape[2], v.shape[3], kernels.lanes, kernels.panel_vectors),
                         .blocks = Partition::OfAtMost(q.shape[2], kBlockQueries)};
    if (sources_.size() > 3) {
      const View stored = sources_[3].Resolve(binding);
      View mask{{q.shape[0], q.shape[1], q.shape[2], k.shape[2]}, Shape::Filled(4, 0), stored.offset};
      for (int axis = 0; axis < 4; ++axis) mask.strides[axis] = BroadcastStep(stored, axis, 4);
      bound.mask.emplace(inputs[3], mask);
    }
    const int64_t count = q.shape[0] * q.shape[1] * bound.blocks.parts;
    const double row_operations = 2.0 * static_cast<double>(k.shape[2] * (k.shape[3] + v.shape[3]));
    const double task_cycles = row_operations * static_cast<double>(bound.blocks.largest() + 16) / (4 * kernels.lanes);
    const Partition tasks = Partition::AmongThreads(count, task_cycles, binding.threads);
    return {.run =
                [=](const Frame& frame) {
                  frame.threads.For(tasks.parts, [&](int64_t part, int thread) {
                    bound.Run(frame, tasks[part], frame.Scratch<float>(thread));
                  });
                },
            .scratch_bytes = bound.ScratchBytes(),
            .operations = row_operations * static_cast<double>(q.shape.Product(0, 3))};
  }

 private:
  float scale_;
  TensorId result_;
  std::vector<Source> sources_;
  Ints permutation_ = {0, 1, 2, 3};
};

}  // namespace

std::unique_ptr<Layer> LowerAttention(Lowering& lowering, const Node& node) {
  if (!node.op.Is<Attention>() || !IsFloat32(lowering[node.inputs[0]])) return nullptr;
  return std::make_unique<AttentionLayer>(lowering, node);
}

}  // namespace triga::cpu
