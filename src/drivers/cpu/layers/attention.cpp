#include "ir/ops/attention.h"

#include <numeric>
#include <optional>

#include "drivers/cpu/layers/attention_sums.h"
#include "drivers/cpu/layers/matrices.h"
#include "ir/ops/movement.h"

// Attention a block of queries and a tile of keys at a time, so that the scores stay in cache. The Transposes that
// split and join heads are never made: q, k and v are read through theirs, and the result is written through its own.
namespace triga::cpu {
namespace {

constexpr int64_t kTileKeys = AttentionSums::kTileKeys;

/// Keys or values, whose tensor may have room for more rows than it has.
struct CachedHeads {
  CachedHeads(const Binding& binding, const Source& source) : heads(source.root(), source.Resolve(binding)) {
    const Shape& root = binding.ShapeOf(source.root());
    if (root.rank() == 4) stored = {root[2], root[3]};
  }

  StridedMatrix At(const Frame& frame, int64_t batch, int64_t group, int64_t row = 0) const {
    StridedMatrix matrix = heads.At(frame, batch, group, row);
    const int64_t room = frame.rooms[heads.matrices.root];
    if (room == 0 || stored.rows * stored.columns == 0) return matrix;
    const int64_t index = (heads.matrices.offset + heads.Start(batch, group)) / (stored.rows * stored.columns);
    matrix.data += index * (room - stored.rows) * stored.columns;
    return matrix;
  }

  Extent extent() const { return heads.matrices.extent; }

  Heads heads;
  Extent stored;
};

struct AttentionOperands {
  /// Without a mask it has no data.
  StridedMatrix MaskAt(const Frame& frame, int64_t sequence, int64_t head, int64_t row) const {
    return mask ? mask->At(frame, sequence, head, row) : StridedMatrix{};
  }
  float* OutAt(const Frame& frame, int64_t sequence, int64_t head, int64_t row) const {
    return const_cast<float*>(out.At(frame, sequence, head, row).data);
  }

  int64_t keys() const { return k.extent().rows; }
  int64_t width() const { return v.extent().columns; }
  double operations_for_query() const { return 2.0 * static_cast<double>(keys() * (k.extent().columns + width())); }

  const Kernels& kernels;
  Heads q;
  CachedHeads k, v;
  Heads out;
  std::optional<Heads> mask;
  int64_t batch;
  int64_t groups;
  int64_t heads_in_group;
  float scale;
};

StridedMatrix FromColumn(StridedMatrix matrix, int64_t column) {
  if (matrix.data != nullptr) matrix.data += column * matrix.column_step;
  return matrix;
}

/// For many queries, which repay packing the keys and values.
class BlockedAttention : AttentionOperands {
 public:
  BlockedAttention(const AttentionOperands& operands, int threads)
      : AttentionOperands(operands),
        keys_(Panels::Of(k.extent().columns, keys(), kernels.lanes, kernels.panel_vectors)),
        values_(Panels::Of(keys(), width(), kernels.lanes, kernels.panel_vectors)),
        blocks_(Partition::OfAtMost(q.matrices.extent.rows, kBlockQueries)),
        tile_(std::min(keys_.padded_columns(), RoundUp(kTileKeys, keys_.width))) {
    const double cycles = operations_for_query() * static_cast<double>(blocks_.largest() + 16) / (4 * kernels.lanes);
    tasks_ = Partition::AmongThreads(batch * groups * heads_in_group * blocks_.parts, cycles, threads);
  }

  Work ToWork() const {
    const int64_t rows = blocks_.largest();
    const int64_t floats = keys_.elements() + values_.elements() + AttentionSums::Floats({rows, width()}) +
                           2 * rows * tile_ + q.matrices.ScratchFloats(rows);
    return {.run = *this, .scratch_bytes = floats * sizeof(float)};
  }

  void operator()(const Frame& frame) const {
    frame.threads.For(tasks_.parts,
                      [&](int64_t part, int thread) { Run(frame, tasks_[part], frame.Scratch<float>(thread)); });
  }

 private:
  static constexpr int64_t kBlockQueries = 48;

  /// Keys and values are packed once for all the consecutive tasks that use them.
  void Run(const Frame& frame, Interval tasks, float* scratch) const {
    int64_t packed_group = -1;
    for (int64_t task = tasks.begin; task < tasks.end; ++task) {
      const int64_t sequence = task / blocks_.parts / (groups * heads_in_group);
      const int64_t head = task / blocks_.parts % (groups * heads_in_group);
      const int64_t group = head / heads_in_group;
      if (std::exchange(packed_group, sequence * groups + group) != sequence * groups + group) {
        const StridedMatrix by_key = k.At(frame, sequence, group);
        PackMatrix(kernels, {by_key.data, by_key.column_step, by_key.row_step}, keys_, scratch);
        PackMatrix(kernels, v.At(frame, sequence, group), values_, scratch + keys_.elements());
      }
      RunBlock(frame, sequence, head, blocks_[task % blocks_.parts], scratch);
    }
  }

  void RunBlock(const Frame& frame, int64_t sequence, int64_t head, Interval rows, float* scratch) const {
    const float* packed_values = scratch + keys_.elements();
    const Rows<float> scores{scratch + keys_.elements() + values_.elements(), tile_};
    float* spare = scores.data + rows.size() * tile_;
    float* rest = spare + rows.size() * tile_;
    AttentionSums sums(kernels, {rows.size(), width()}, rest);
    const Rows<const float> queries = q.matrices.RowsAt(kernels, frame, q.Start(sequence, head), rows,
                                                        rest + AttentionSums::Floats({rows.size(), width()}));
    const StridedMatrix added = MaskAt(frame, sequence, head, rows.begin);
    const Interval visible = VisibleKeys(kernels, added, {rows.size(), keys()}, keys_.width);
    sums.Begin();
    if (keys() == 0) std::fill_n(sums.sums().data, rows.size() * width(), 0.0f);
    for (int64_t first = visible.begin; first < visible.end; first += tile_) {
      Panels tile = keys_;
      tile.columns = std::min(tile_, visible.end - first);
      MultiplyRows(kernels, queries, rows.size(), scratch + first * keys_.depth, tile, {scores});
      sums.Weigh(scores, tile.columns, scale, FromColumn(added, first), spare);
      AddValues(scores, rows.size(), packed_values, {first, first + tile.columns}, sums.sums(), first > visible.begin);
    }
    sums.Finish({OutAt(frame, sequence, head, rows.begin), out.matrices.row_step});
  }

  void AddValues(Rows<float> weights, int64_t rows, const float* packed, Interval tile, Rows<float> sums,
                 bool add) const {
    for (int64_t panel = 0; panel < values_.count(); ++panel) {
      const Panels part{tile.size(), values_.Columns(panel), values_.width, values_.lanes};
      const Rows<float> to{sums.data + values_.First(panel), sums.step};
      MultiplyRows(kernels, {weights.data, weights.step}, rows,
                   packed + values_.Offset(panel) + tile.begin * values_.PaddedColumns(panel), part,
                   {.out = to, .addend = {add ? to.data : nullptr, to.step}});
    }
  }

  Panels keys_;
  Panels values_;
  Partition blocks_;
  int64_t tile_;
  Partition tasks_;
};

/// For one query, as in decoding. The heads of a group share one pass over its keys, and threads divide the keys.
class SingleQueryAttention : AttentionOperands {
 public:
  static bool Takes(const AttentionOperands& all) {
    return all.q.matrices.extent.rows == 1 && all.q.matrices.column_step == 1 &&
           all.k.heads.matrices.column_step == 1 && all.v.heads.matrices.column_step == 1;
  }

  SingleQueryAttention(const AttentionOperands& operands, int threads) : AttentionOperands(operands) {
    const double cycles = operations_for_query() * static_cast<double>(heads_in_group + 2) / 8;
    const int useful = UsefulThreads(static_cast<double>(batch * groups) * cycles, threads);
    pieces_ = useful / std::gcd(batch * groups, useful);
    tasks_ = Partition::AmongThreads(batch * groups * pieces_, cycles / static_cast<double>(pieces_), threads);
    tasks_ = tasks_.EvenFor(useful);
  }

  Work ToWork() const {
    return {.run = *this,
            .scratch_bytes = 2 * heads_in_group * kTileKeys * sizeof(float),
            .shared_bytes = tasks_.total * AttentionSums::Floats(extent()) * sizeof(float)};
  }

  void operator()(const Frame& frame) const {
    ForEach(frame, tasks_, [&](int64_t task, int thread) { Run(frame, task, frame.Scratch<float>(thread)); });
    for (int64_t index = 0; index < batch * groups; ++index) {
      AttentionSums sums = SumsOf(frame, index * pieces_);
      for (int64_t piece = 1; piece < pieces_; ++piece) sums.Merge(SumsOf(frame, index * pieces_ + piece));
      sums.Finish({OutAt(frame, index / groups, index % groups * heads_in_group, 0), out.head_step});
    }
  }

 private:
  Extent extent() const { return {heads_in_group, width()}; }
  AttentionSums SumsOf(const Frame& frame, int64_t task) const {
    return {kernels, extent(), reinterpret_cast<float*>(frame.shared) + task * AttentionSums::Floats(extent())};
  }

  void Run(const Frame& frame, int64_t task, float* scratch) const {
    const int64_t sequence = task / pieces_ / groups;
    const int64_t group = task / pieces_ % groups;
    const Rows<const float> queries{q.At(frame, sequence, group * heads_in_group).data, q.head_step};
    StridedMatrix added = MaskAt(frame, sequence, group * heads_in_group, 0);
    added.row_step = mask ? mask->head_step : 0;
    const Interval visible = VisibleKeys(kernels, added, {heads_in_group, keys()}, kTileKeys / 4);
    const Interval share = Partition{visible.size(), pieces_}[task % pieces_];

    const Rows<float> scores{scratch, kTileKeys};
    AttentionSums sums = SumsOf(frame, task);
    sums.Begin();
    std::fill_n(sums.sums().data, heads_in_group * width(), 0.0f);
    for (int64_t first = visible.begin + share.begin; first < visible.begin + share.end; first += kTileKeys) {
      const int64_t count = std::min(kTileKeys, visible.begin + share.end - first);
      const StridedMatrix by_key = k.At(frame, sequence, group, first);
      const StridedMatrix values = v.At(frame, sequence, group, first);
      kernels.attention->score(
          {queries, heads_in_group, {by_key.data, by_key.row_step}, {count, k.extent().columns}, scores});
      sums.Weigh(scores, count, scale, FromColumn(added, first), scratch + heads_in_group * kTileKeys);
      kernels.attention->weigh(
          {{scores.data, scores.step}, heads_in_group, {values.data, values.row_step}, {count, width()}, sums.sums()});
    }
  }

  int64_t pieces_ = 1;  ///< Of each group's keys.
  Partition tasks_;
};

class AttentionLayer final : public Layer {
 public:
  AttentionLayer(Lowering& lowering, const Node& node)
      : scale_(node.op.As<Attention>()->scale), keys_(node.inputs[1]), result_(node.outputs[0]) {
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
    const View q = sources_[0].Resolve(binding);
    const Shape& k = binding.ShapeOf(keys_);
    View out = View::Dense(binding.ShapeOf(result_));
    const Shape written = DenseStrides(binding.ShapeOf(outputs[0]));
    for (int axis = 0; axis < 4; ++axis) out.strides[permutation_[axis]] = written[axis];

    AttentionOperands operands{.kernels = binding.kernels,
                               .q = {inputs[0], q},
                               .k = {binding, sources_[1]},
                               .v = {binding, sources_[2]},
                               .out = {outputs[0], out},
                               .batch = k[0],
                               .groups = k[1],
                               .heads_in_group = q.shape[1] / k[1],
                               .scale = scale_};
    if (sources_.size() > 3) {
      const View stored = sources_[3].Resolve(binding);
      View mask{{q.shape[0], q.shape[1], q.shape[2], k[2]}, Shape::Filled(4, 0), stored.offset};
      for (int axis = 0; axis < 4; ++axis) mask.strides[axis] = BroadcastStep(stored, axis, 4);
      operands.mask.emplace(inputs[3], mask);
    }
    Work work = SingleQueryAttention::Takes(operands) ? SingleQueryAttention(operands, binding.threads).ToWork()
                                                      : BlockedAttention(operands, binding.threads).ToWork();
    work.operations = operands.operations_for_query() * static_cast<double>(q.shape.Product(0, 3));
    return work;
  }

 private:
  float scale_;
  TensorId keys_;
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
