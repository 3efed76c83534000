#pragma once

#include "drivers/cpu/layers/product.h"

namespace triga::cpu {

/// Transformed weights and the arithmetic that goes with them, float or integer. The layer adds the tiling and threads.
/// A row of points or of sums is passed as floats, whatever it holds.
class WinogradPoints {
 public:
  virtual ~WinogradPoints() = default;

  int outputs() const { return outputs_; }
  int64_t count() const { return int64_t{outputs_ + 2} * (outputs_ + 2); }
  /// Of one point.
  const Panels& panels() const { return panels_; }
  /// The floats that one tile's inputs take, for one point.
  int64_t input_floats() const { return input_floats_; }
  size_t weight_bytes() const { return weight_bytes_; }

  /// The tile whose corner is (top, left) in `image`, to a row for each point.
  virtual void TransformInput(const Pixels<const void>& image, int64_t top, int64_t left, int64_t channels,
                              Rows<float> points) const = 0;
  virtual void Multiply(int64_t point, int64_t tiles, const float* inputs, float* sums) const = 0;
  /// From a row of sums for each point, which it may overwrite, to `extent` pixels of lines that are `width` long.
  virtual void TransformOutput(const Frame& frame, const Ending& ending, Rows<float> sums, Spot corner, Extent extent,
                               int64_t width) const = 0;

 protected:
  int outputs_ = 0;
  Panels panels_;
  int64_t input_floats_ = 0;
  size_t weight_bytes_ = 0;
};

/// `outputs` is 2 or 4.
std::unique_ptr<WinogradPoints> MakeFloatPoints(Lowering& lowering, const Node& node, int outputs);
std::unique_ptr<WinogradPoints> MakeIntegerPoints(Lowering& lowering, const Node& node, int outputs);

/// Whether MakeIntegerPoints takes this quantized convolution.
bool HasIntegerPoints(const Lowering& lowering, const Node& node);

/// Packs a 3x3 convolution's weights as [point][panel][depth][column], the order in which they are read. Calls
/// transform(taps, points, count) with [9][count] weights of each panel.
template <class Tap, class Point>
void PackPoints(const Tensor& weights, const Panels& panels, int group, ThreadPool& threads,
                void (*transform)(Rows<const Tap>, Rows<Point>, int64_t), Point* out) {
  constexpr int64_t kTaps = 9;
  constexpr int64_t kChannelsAtOnce = 32;
  const int64_t inputs = weights.shape[1];
  const int64_t most_taps = kTaps * kChannelsAtOnce * panels.width;
  const AlignedBytes scratch(threads.size() * most_taps * sizeof(Tap));
  const std::byte* data = weights.data.bytes().data();
  threads.For(panels.count(), [&](int64_t panel, int thread) {
    Tap* taps = reinterpret_cast<Tap*>(scratch.data()) + thread * most_taps;
    const int64_t width = panels.PaddedColumns(panel);
    WeightMatrix matrix{weights, 0, panels.columns, inputs * kTaps};
    for (int64_t first = 0; first < panels.depth; first += kChannelsAtOnce) {
      const int64_t channels = std::min(kChannelsAtOnce, panels.depth - first);
      matrix.depth_offsets.clear();
      for (int64_t tap = 0; tap < kTaps; ++tap) {
        for (int64_t channel = first; channel < first + channels; ++channel) {
          matrix.depth_offsets.push_back(channel < inputs ? channel * kTaps + tap : kZeroDepth);
        }
      }
      PackPanel(matrix, data, {kTaps * channels, panels.columns, panels.width, panels.lanes}, panel, group, taps);
      transform({taps, channels * width}, {out + panels.Offset(panel) + first * width, panels.elements()},
                channels * width);
    }
  });
}

}  // namespace triga::cpu
