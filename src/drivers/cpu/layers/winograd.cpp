#include "drivers/cpu/layers/winograd.h"

#include "drivers/cpu/layers/geometry.h"
#include "ir/ops/convolution.h"

// 3x3 convolutions of stride 1 with fewer multiplications: tiles of the input are transformed, multiplied point by
// point with transformed weights, and transformed back.
//
// The workspace has a *slot* for each point, with a row for each tile. A slot first holds transformed inputs, and then
// sums, which halves the memory that the three stages pass through.
namespace triga::cpu {
namespace {

/// A block's slots should stay in L2 between the stages, while the weights pass through it.
constexpr int64_t kBlocksInCache = 8;
/// Fills the product's tiles, whether they have four rows or six.
constexpr int64_t kLeastBlockTiles = 12;
/// Two tiles of four rows. Fewer would leave the multipliers waiting for weights.
constexpr int64_t kLeastThriftyTiles = 8;
constexpr int64_t kTensorsOverSlots = 10;
/// The most that slots take when they hold all of a layer's tiles.
constexpr int64_t kSharedBytes = 1536 << 10;
constexpr double kCyclesPerTransformedVector = 5;

class Winograd final : public WeightedLayer {
 public:
  Winograd(Lowering& lowering, const Node& node, std::unique_ptr<WinogradPoints> points)
      : kernels_(lowering.kernels),
        points_(std::move(points)),
        panels_(points_->panels()),
        input_(node.inputs[0]),
        dtype_(lowering[input_].dtype),
        window_(node.op.As<Conv>()->window),
        split_(lowering.MethodOf(node).split) {}

  std::string name() const override { return fmt::format("conv 3x3 winograd {0}x{0}", points_->outputs()); }

  Work Bind(const Binding& binding, const Ending& ending) const override {
    Plan plan = StartPlan(binding, ending);
    const int64_t tiles = plan.geometry.images * plan.tiles_in_image;

    // With few tiles the weights are the larger operand: threads share one transformed input and each takes some
    // points, so that the weights come from memory once. Otherwise each thread takes whole blocks of tiles.
    const bool by_weights =
        split_ == Method::Split::kByCost ? tiles < panels_.columns : split_ == Method::Split::kPanels;
    const bool is_one_block = by_weights && tiles * tile_bytes() <= kSharedBytes;
    const bool is_shared = is_one_block && binding.threads > 1;
    const int64_t most_tiles = ThriftyBlockTiles(plan.geometry, binding.threads);
    SetBlocks(plan,
              is_one_block ? Partition{tiles, 1} : Partition::OfAtMost(tiles, most_tiles).EvenFor(binding.threads));
    return {.run = [=, this](const Frame& frame) { is_shared ? RunShared(frame, plan) : RunBlocks(frame, plan); },
            .scratch_bytes = plan.SlotBytes(is_shared ? 1 : points() + 1),
            .shared_bytes = plan.SlotBytes(is_shared ? points() : 0),
            .operations = 18.0 * static_cast<double>(plan.geometry.images * plan.geometry.output_pixels()) *
                          static_cast<double>(plan.geometry.channels * panels_.columns)};
  }

  std::optional<LineWork> BindLines(const Binding& binding, const Ending& ending) const override {
    Plan plan = StartPlan(binding, ending);
    SetBlocks(plan, {block_tiles(), 1});
    LineWork work = plan.geometry.Lines(input_);
    work.granule = side();
    work.scratch_bytes = plan.SlotBytes(points() + 1);
    work.weight_bytes = points_->weight_bytes();
    work.run = [=, this](const Frame& frame, int64_t image, Interval lines) {
      const int64_t first = image * plan.tiles_in_image + lines.begin / side() * plan.tiles_across;
      const Partition blocks = Partition::OfAtMost(CeilDiv(lines.size(), side()) * plan.tiles_across, block_tiles());
      for (int64_t block = 0; block < blocks.parts; ++block) {
        RunBlock(frame, plan, {first + blocks[block].begin, first + blocks[block].end}, 0);
      }
    };
    return work;
  }

 private:
  struct Plan {
    size_t SlotBytes(int64_t slots) const { return slots * slot_step * sizeof(float); }

    Geometry geometry;
    Ending ending;
    int64_t tiles_across = 0;
    int64_t tiles_in_image = 0;
    Partition blocks;
    int64_t slot_step = 0;
  };

  /// A tile's image, and its corner in the output.
  struct Place {
    int64_t image;
    int64_t top;
    int64_t left;
  };

  int64_t side() const { return points_->outputs(); }
  int64_t points() const { return points_->count(); }
  int64_t padded_inputs() const { return points_->input_floats(); }
  int64_t slot_columns() const { return std::max(padded_inputs(), panels_.padded_columns()); }
  int64_t tile_bytes() const { return points() * slot_columns() * int64_t{sizeof(float)}; }
  int64_t block_tiles() const {
    const int64_t to_repay_weights = std::min(panels_.columns / 4, panels_.depth) / kLeastBlockTiles * kLeastBlockTiles;
    return std::max({kLeastBlockTiles, kernels_.cache_bytes / kBlocksInCache / tile_bytes(), to_repay_weights});
  }

  /// Weights that stay in the cache need no repaying, so then the threads' slots are kept small beside the tensors.
  int64_t ThriftyBlockTiles(const Geometry& geometry, int threads) const {
    if (static_cast<int64_t>(points_->weight_bytes()) > kernels_.cache_bytes) return block_tiles();
    const int64_t tensor_bytes =
        geometry.images * geometry.output_pixels() * (geometry.channels + panels_.columns) * SizeOf(dtype_);
    return std::clamp(tensor_bytes / kTensorsOverSlots / threads / tile_bytes(), kLeastThriftyTiles, block_tiles());
  }

  Plan StartPlan(const Binding& binding, const Ending& ending) const {
    Plan plan{.geometry = Geometry::Of(window_, binding, input_), .ending = ending};
    plan.tiles_across = CeilDiv(plan.geometry.x.output, side());
    plan.tiles_in_image = plan.tiles_across * CeilDiv(plan.geometry.y.output, side());
    return plan;
  }

  void SetBlocks(Plan& plan, Partition blocks) const {
    plan.blocks = blocks;
    // Slots that lay a power of two apart would fall in the same cache sets.
    plan.slot_step = RoundUp(blocks.largest() * slot_columns(), 32) + 16;
  }

  Place PlaceOf(const Plan& plan, int64_t tile) const {
    const int64_t within = tile % plan.tiles_in_image;
    return {tile / plan.tiles_in_image, within / plan.tiles_across * side(), within % plan.tiles_across * side()};
  }

  /// `to` is the row of the first tile, in the first slot.
  void TransformInputs(const Frame& frame, const Plan& plan, Interval tiles, float* to) const {
    const auto& [images, y, x, channels, step] = plan.geometry;
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile, to += padded_inputs()) {
      const Place place = PlaceOf(plan, tile);
      const std::byte* image = frame.At(input_) + place.image * plan.geometry.input_pixels() * step * SizeOf(dtype_);
      points_->TransformInput({image, x.input * step, step, {y.input, x.input}}, place.top - y.before,
                              place.left - x.before, channels, {to, plan.slot_step});
    }
  }

  /// `sums` is the row of the first tile, in the first slot.
  void TransformOutputs(const Frame& frame, const Plan& plan, Interval tiles, float* sums) const {
    const auto& [images, y, x, channels, step] = plan.geometry;
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile, sums += panels_.padded_columns()) {
      const Place place = PlaceOf(plan, tile);
      const Spot corner{(place.image * y.output + place.top) * x.output + place.left};
      const Extent extent{std::min(side(), y.output - place.top), std::min(side(), x.output - place.left)};
      points_->TransformOutput(frame, plan.ending, {sums, plan.slot_step}, corner, extent, x.output);
    }
    if (dtype_ == DType::kFloat32) FinishTiles(frame, plan, tiles);
  }

  /// What the float output transform leaves to do, over as many neighbouring tiles at a time as share their lines.
  void FinishTiles(const Frame& frame, const Plan& plan, Interval tiles) const {
    const auto& [images, y, x, channels, step] = plan.geometry;
    const FloatEnding rest(kernels_, plan.ending);
    for (int64_t tile = tiles.begin; rest.has_rest() && tile < tiles.end;) {
      const Place place = PlaceOf(plan, tile);
      const int64_t pixels = std::min(x.output - place.left, (tiles.end - tile) * side());
      for (int64_t line = place.top; line < std::min(y.output, place.top + side()); ++line) {
        const Spot spot{(place.image * y.output + line) * x.output + place.left};
        rest.Finish(plan.ending.OutAt(frame, spot), plan.ending.ResidualAt(frame, spot), {pixels, panels_.columns});
      }
      tile += CeilDiv(pixels, side());
    }
  }

  /// With one slot to spare, each point's sums replace the inputs of the point before it.
  void RunBlock(const Frame& frame, const Plan& plan, Interval tiles, int thread) const {
    const auto slot = [&](int64_t index) { return frame.Scratch<float>(thread) + index * plan.slot_step; };
    TransformInputs(frame, plan, tiles, slot(1));
    for (int64_t point = 0; point < points(); ++point)
      points_->Multiply(point, tiles.size(), slot(point + 1), slot(point));
    TransformOutputs(frame, plan, tiles, slot(0));
  }

  void RunBlocks(const Frame& frame, const Plan& plan) const {
    frame.threads.For(plan.blocks.parts,
                      [&](int64_t block, int thread) { RunBlock(frame, plan, plan.blocks[block], thread); });
  }

  /// Points are taken in any order, so a thread moves a point's inputs out of the way of its sums.
  void RunShared(const Frame& frame, const Plan& plan) const {
    auto* slots = reinterpret_cast<float*>(frame.shared);
    const int64_t tiles = plan.blocks.total;
    const double tile_cycles =
        kCyclesPerTransformedVector * static_cast<double>(points() * slot_columns()) / kernels_.lanes;
    const Partition shares = Partition::AmongThreads(tiles, tile_cycles, frame.threads.size());
    frame.threads.For(shares.parts, [&](int64_t share, int) {
      TransformInputs(frame, plan, shares[share], slots + shares[share].begin * padded_inputs());
    });
    frame.threads.For(points(), [&](int64_t point, int thread) {
      float* slot = slots + point * plan.slot_step;
      std::copy_n(slot, tiles * padded_inputs(), frame.Scratch<float>(thread));
      points_->Multiply(point, tiles, frame.Scratch<float>(thread), slot);
    });
    frame.threads.For(shares.parts, [&](int64_t share, int) {
      TransformOutputs(frame, plan, shares[share], slots + shares[share].begin * panels_.padded_columns());
    });
  }

  const Kernels& kernels_;
  std::unique_ptr<WinogradPoints> points_;
  const Panels& panels_;
  TensorId input_;
  DType dtype_;
  const Window& window_;
  Method::Split split_;
};

/// Estimates in cycles, for a core with two multiply pipes. The rates were fitted for floats on an Ice Lake Xeon.
/// Those of 8 bits follow from the widths of the operands.
struct CostModel {
  double Products(double rows, double matrices, double weight_size) const {
    const double weights = matrices * inputs * outputs;
    return std::max(rows * weights / ((is_float ? 2 : 4) * lanes), weights * weight_size / kBytesPerCycle);
  }

  double Direct() const { return Products(static_cast<double>(images * height * width), 9, is_float ? 4 : 1); }

  double WithTilesOf(int side) const {
    const auto tiles = static_cast<double>(images * CeilDiv(height, side) * CeilDiv(width, side));
    const double points = (side + 2) * (side + 2);
    return Products(tiles, points, is_float ? 4 : 2) +
           tiles * points * (inputs + lanes + outputs) / lanes * kCyclesPerTransformedVector;
  }

  bool is_float;
  double lanes, inputs, outputs;
  int64_t images, height, width;
};

}  // namespace

std::unique_ptr<WeightedLayer> MakeWinograd(Lowering& lowering, const Node& node) {
  const Conv* conv = node.op.As<Conv>();
  const Tensor& weights = lowering[node.inputs[1]];
  if (!conv || conv->groups != 1 || conv->window.kernel != Ints{3, 3} || conv->window.strides != Ints{1, 1} ||
      conv->window.dilations != Ints{1, 1}) {
    return nullptr;
  }
  const bool is_float = IsFloat32(weights);
  if (!is_float && !HasIntegerPoints(lowering, node)) return nullptr;
  const int lanes = lowering.kernels.lanes;
  const Shape& shape = lowering[node.outputs[0]].shape;
  const auto length = [&](int axis, int64_t guess) { return shape.ranked() && shape[axis] > 0 ? shape[axis] : guess; };
  const CostModel model{is_float,
                        static_cast<double>(lanes),
                        static_cast<double>(weights.shape[1]),
                        static_cast<double>(RoundUp(weights.shape[0], lanes)),
                        length(0, 1),
                        length(1, 28),
                        length(2, 28)};
  const std::optional<int> chosen = lowering.MethodOf(node).winograd_outputs;
  int best = 0;
  // Winograd's products stay float32, since its transforms would multiply float16's error.
  double least = model.Direct() / HalfSpeedup(lowering, 9 * weights.shape[1], weights.shape[0]);
  for (const int side : {2, 4}) {
    if (chosen ? side != chosen : model.WithTilesOf(side) >= least) continue;
    least = model.WithTilesOf(side);
    best = side;
  }
  if (best == 0) return nullptr;
  return std::make_unique<Winograd>(lowering, node,
                                    (is_float ? MakeFloatPoints : MakeIntegerPoints)(lowering, node, best));
}

}  // namespace triga::cpu
