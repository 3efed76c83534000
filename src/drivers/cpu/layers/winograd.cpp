#include <numeric>

#include "drivers/cpu/layers/geometry.h"
#include "drivers/cpu/layers/product.h"
#include "ir/ops/convolution.h"

// 3x3 convolutions of stride 1 with fewer multiplications: tiles of the input are transformed, multiplied point by
// point with transformed weights, and transformed back.
//
// The workspace has a *slot* for each point, with a row for each tile. A slot first holds transformed inputs, and then
// sums, which halves the memory that the three stages pass through.
namespace triga::cpu {
namespace {

/// A block's slots should stay in L2 between the stages.
constexpr int64_t kTileBlockBytes = 160 << 10;
constexpr int64_t kLeastBlockTiles = 12;
/// The most that slots take when they hold all of a layer's tiles.
constexpr int64_t kSharedBytes = 1536 << 10;
constexpr double kCyclesPerTransformedVector = 5;

int64_t PointsOf(const WinogradKernel& kernel) { return (kernel.outputs + 2) * (kernel.outputs + 2); }

class Winograd final : public WeightedLayer {
 public:
  Winograd(Lowering& lowering, const Node& node, const WinogradKernel& kernel, const Method& method)
      : kernels_(lowering.kernels),
        kernel_(kernel),
        input_(node.inputs[0]),
        window_(node.op.As<Conv>()->window),
        split_(method.split) {
    const Tensor& weights = lowering[node.inputs[1]];
    panels_ =
        Panels::Of(weights.shape[1], weights.shape[0], kernels_.lanes, method.PanelVectors(kernels_.panel_vectors));
    bias_ = lowering.weights.Keep<float>(panels_.padded_columns(), [&](float* out) {
      CopyBias(BiasOf(lowering.graph, node), 0, panels_.columns, panels_.padded_columns(), out);
    });
    weights_ = lowering.weights.Keep<float>(points() * panels_.elements(),
                                            [&](float* out) { Pack(weights, lowering.threads, out); });
  }

  std::string name() const override { return fmt::format("conv 3x3 winograd {0}x{0}", kernel_.outputs); }

  Work Bind(const Binding& binding, const Ending& ending) const override {
    Plan plan = StartPlan(binding, ending);
    const int64_t tiles = plan.geometry.images * plan.tiles_in_image;

    // With few tiles the weights are the larger operand: threads share one transformed input and each takes some
    // points, so that the weights come from memory once. Otherwise each thread takes whole blocks of tiles.
    const bool by_weights =
        split_ == Method::Split::kByCost ? tiles < panels_.columns : split_ == Method::Split::kPanels;
    const bool is_one_block = by_weights && tiles * tile_bytes() <= kSharedBytes;
    const bool is_shared = is_one_block && binding.threads > 1;
    SetBlocks(plan,
              is_one_block ? Partition{tiles, 1} : Partition::OfAtMost(tiles, block_tiles()).EvenFor(binding.threads));
    return {.run = [=, this](const Frame& frame) { is_shared ? RunShared(frame, plan) : RunBlocks(frame, plan); },
            .scratch_bytes = plan.SlotBytes(is_shared ? 1 : points() + 1),
            .shared_bytes = plan.SlotBytes(is_shared ? points() : 0),
            .operations = 18.0 * static_cast<double>(plan.geometry.images * plan.geometry.output_pixels()) *
                          static_cast<double>(panels_.depth * panels_.columns)};
  }

  std::optional<LineWork> BindLines(const Binding& binding, const Ending& ending) const override {
    Plan plan = StartPlan(binding, ending);
    SetBlocks(plan, {block_tiles(), 1});
    LineWork work = plan.geometry.Lines(input_);
    work.granule = kernel_.outputs;
    work.scratch_bytes = plan.SlotBytes(points() + 1);
    work.weight_bytes = points() * panels_.elements() * sizeof(float);
    work.run = [=, this](const Frame& frame, int64_t image, Interval lines) {
      const int64_t first = image * plan.tiles_in_image + lines.begin / kernel_.outputs * plan.tiles_across;
      const Partition blocks =
          Partition::OfAtMost(CeilDiv(lines.size(), kernel_.outputs) * plan.tiles_across, block_tiles());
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

  int64_t points() const { return PointsOf(kernel_); }
  int64_t padded_inputs() const { return RoundUp(panels_.depth, kernels_.lanes); }
  int64_t slot_columns() const { return std::max(padded_inputs(), panels_.padded_columns()); }
  int64_t tile_bytes() const { return points() * slot_columns() * int64_t{sizeof(float)}; }
  int64_t block_tiles() const {
    return std::max({kLeastBlockTiles, kTileBlockBytes / tile_bytes(), std::min(panels_.columns / 4, panels_.depth)});
  }

  Plan StartPlan(const Binding& binding, const Ending& ending) const {
    Plan plan{.geometry = Geometry::Of(window_, binding, input_), .ending = ending};
    plan.tiles_across = CeilDiv(plan.geometry.x.output, kernel_.outputs);
    plan.tiles_in_image = plan.tiles_across * CeilDiv(plan.geometry.y.output, kernel_.outputs);
    return plan;
  }

  void SetBlocks(Plan& plan, Partition blocks) const {
    plan.blocks = blocks;
    // Slots that lay a power of two apart would fall in the same cache sets.
    plan.slot_step = RoundUp(blocks.largest() * slot_columns(), 32) + 16;
  }

  Place PlaceOf(const Plan& plan, int64_t tile) const {
    const int64_t within = tile % plan.tiles_in_image;
    return {tile / plan.tiles_in_image, within / plan.tiles_across * kernel_.outputs,
            within % plan.tiles_across * kernel_.outputs};
  }

  /// As [point][panel][input channel][column], the order in which they are read.
  void Pack(const Tensor& weights, ThreadPool& threads, float* out) const {
    constexpr int64_t kTaps = 9;
    WeightMatrix matrix{weights, 0, panels_.columns, panels_.depth * kTaps, Ints(panels_.depth * kTaps)};
    std::iota(matrix.depth_offsets.begin(), matrix.depth_offsets.end(), 0);
    Panels untransformed = panels_;
    untransformed.depth *= kTaps;
    const int64_t panel_size = untransformed.depth * panels_.width;
    const AlignedBytes scratch(threads.size() * panel_size * sizeof(float));
    const std::byte* data = weights.data.bytes().data();
    threads.For(panels_.count(), [&](int64_t panel, int thread) {
      float* taps = reinterpret_cast<float*>(scratch.data()) + thread * panel_size;
      PackPanel(matrix, data, untransformed, panel, 1, taps);
      const int64_t width = panels_.PaddedColumns(panel);
      for (int64_t channel = 0; channel < panels_.depth; ++channel) {
        kernel_.transform_weights({taps + channel * kTaps * width, width},
                                  {out + panels_.Offset(panel) + channel * width, panels_.elements()}, width);
      }
    });
  }

  /// `to` is the row of the first tile, in the first slot.
  void TransformInputs(const Frame& frame, const Plan& plan, Interval tiles, float* to) const {
    const auto& [images, y, x, channels, step] = plan.geometry;
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile, to += padded_inputs()) {
      const Place place = PlaceOf(plan, tile);
      const Pixels<const float> image{frame.At<float>(input_) + place.image * plan.geometry.input_pixels() * step,
                                      x.input * step,
                                      step,
                                      {y.input, x.input}};
      kernel_.transform_input(image, place.top - y.before, place.left - x.before, channels, {to, plan.slot_step});
    }
  }

  void MultiplyPoint(int64_t point, int64_t tiles, const float* inputs, float* sums) const {
    const Run run{0, panels_.depth};
    MultiplyFloats(kernels_, {inputs, padded_inputs(), &run}, tiles, weights_ + point * panels_.elements(), panels_,
                   {0, panels_.count()}, {{sums, panels_.padded_columns()}});
  }

  /// `sums` is the row of the first tile, in the first slot.
  void TransformOutputs(const Frame& frame, const Plan& plan, Interval tiles, const float* sums) const {
    const auto& [images, y, x, channels, step] = plan.geometry;
    const FloatEnding rest(kernels_, plan.ending);
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile, sums += panels_.padded_columns()) {
      const Place place = PlaceOf(plan, tile);
      const Spot corner{(place.image * y.output + place.top) * x.output + place.left};
      const Extent extent{std::min<int64_t>(kernel_.outputs, y.output - place.top),
                          std::min<int64_t>(kernel_.outputs, x.output - place.left)};
      const Rows<float> out = plan.ending.OutAt(frame, corner);
      const Rows<const float> addend = rest.adds_early() ? plan.ending.ResidualAt(frame, corner) : Rows<const float>{};
      kernel_.transform_output({sums, plan.slot_step}, panels_.columns, bias_,
                               {addend.data, x.output * addend.step, addend.step}, rest.bounds(),
                               {out.data, x.output * out.step, out.step, extent});
    }
    FinishTiles(frame, plan, tiles);
  }

  /// What the output transform leaves to do, over as many neighbouring tiles at a time as share their lines.
  void FinishTiles(const Frame& frame, const Plan& plan, Interval tiles) const {
    const auto& [images, y, x, channels, step] = plan.geometry;
    const FloatEnding rest(kernels_, plan.ending);
    for (int64_t tile = tiles.begin; rest.has_rest() && tile < tiles.end;) {
      const Place place = PlaceOf(plan, tile);
      const int64_t pixels = std::min(x.output - place.left, (tiles.end - tile) * kernel_.outputs);
      for (int64_t line = place.top; line < std::min(y.output, place.top + kernel_.outputs); ++line) {
        const Spot spot{(place.image * y.output + line) * x.output + place.left};
        rest.Finish(plan.ending.OutAt(frame, spot), plan.ending.ResidualAt(frame, spot), {pixels, panels_.columns});
      }
      tile += CeilDiv(pixels, kernel_.outputs);
    }
  }

  /// With one slot to spare, each point's sums replace the inputs of the point before it.
  void RunBlock(const Frame& frame, const Plan& plan, Interval tiles, int thread) const {
    const auto slot = [&](int64_t index) { return frame.Scratch<float>(thread) + index * plan.slot_step; };
    TransformInputs(frame, plan, tiles, slot(1));
    for (int64_t point = 0; point < points(); ++point) MultiplyPoint(point, tiles.size(), slot(point + 1), slot(point));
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
      MultiplyPoint(point, tiles, frame.Scratch<float>(thread), slot);
    });
    frame.threads.For(shares.parts, [&](int64_t share, int) {
      TransformOutputs(frame, plan, shares[share], slots + shares[share].begin * panels_.padded_columns());
    });
  }

  const Kernels& kernels_;
  const WinogradKernel& kernel_;
  TensorId input_;
  const Window& window_;
  Method::Split split_;
  Panels panels_;
  const float* bias_;
  const float* weights_;
};

/// Estimates in cycles, for a core with two multiply pipes. The rates were fitted on an Ice Lake Xeon.
struct CostModel {
  double Products(double rows, double matrices) const {
    const double weights = matrices * inputs * outputs;
    return std::max(rows * weights / (2 * lanes), weights * sizeof(float) / kBytesPerCycle);
  }

  double Direct() const { return Products(static_cast<double>(images * height * width), 9); }

  double With(const WinogradKernel& kernel) const {
    const auto tiles = static_cast<double>(images * CeilDiv(height, kernel.outputs) * CeilDiv(width, kernel.outputs));
    const auto points = static_cast<double>(PointsOf(kernel));
    return Products(tiles, points) + tiles * points * (inputs + lanes + outputs) / lanes * kCyclesPerTransformedVector;
  }

  double lanes, inputs, outputs;
  int64_t images, height, width;
};

}  // namespace

std::unique_ptr<WeightedLayer> MakeWinograd(Lowering& lowering, const Node& node) {
  const Conv* conv = node.op.As<Conv>();
  const Tensor& weights = lowering[node.inputs[1]];
  if (!conv || !IsFloat32(weights) || conv->groups != 1 || conv->window.kernel != Ints{3, 3} ||
      conv->window.strides != Ints{1, 1} || conv->window.dilations != Ints{1, 1}) {
    return nullptr;
  }
  const int lanes = lowering.kernels.lanes;
  const Shape& shape = lowering[node.outputs[0]].shape;
  const auto length = [&](int axis, int64_t guess) { return shape.ranked() && shape[axis] > 0 ? shape[axis] : guess; };
  const CostModel model{static_cast<double>(lanes),
                        static_cast<double>(weights.shape[1]),
                        static_cast<double>(RoundUp(weights.shape[0], lanes)),
                        length(0, 1),
                        length(1, 28),
                        length(2, 28)};
  const Method method = lowering.MethodOf(node);
  const WinogradKernel* best = nullptr;
  // Winograd's products stay float32, since its transforms would multiply float16's error.
  double least = model.Direct() / HalfSpeedup(lowering, 9 * weights.shape[1], weights.shape[0]);
  for (const WinogradKernel& kernel : lowering.kernels.winograd) {
    if (method.winograd_outputs ? kernel.outputs != method.winograd_outputs : model.With(kernel) >= least) continue;
    least = model.With(kernel);
    best = &kernel;
  }
  return best ? std::make_unique<Winograd>(lowering, node, *best, method) : nullptr;
}

}  // namespace triga::cpu
