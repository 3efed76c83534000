#pragma once

#include "drivers/cpu/layers/geometry.h"
#include "drivers/cpu/layers/product.h"
#include "drivers/cpu/layers/requantization.h"

namespace triga::cpu {

/// What the kinds of depthwise convolution share. Each computes some lines of one image in its own way.
class DepthwiseLayer : public WeightedLayer {
 public:
  static constexpr int64_t kMostKernelRows = 64;

  std::string name() const override { return fmt::format("depthwise conv {}", Join(window_.kernel, "x")); }
  Work Bind(const Binding& binding, const Ending& ending) const override;
  std::optional<LineWork> BindLines(const Binding& binding, const Ending& ending) const override;

 protected:
  struct Band {
    const Frame& frame;
    const Geometry& geometry;
    const Ending& ending;
    int64_t image;
    Interval lines;
    std::byte* scratch;
  };

  DepthwiseLayer(Lowering& lowering, const Node& node);

  virtual size_t ScratchBytes(const Geometry& geometry) const = 0;
  virtual void RunBand(const Band& band) const = 0;

  /// A call with all that the geometry decides, for dense rows.
  static DepthwiseRow RowOf(const Geometry& geometry);

  /// Completes `row` for a line of quantized sums, and runs it. `floats` has room for that line.
  static void RunRequantized(const Band& band, int64_t line, const Requantization& requantization,
                             void (*kernel)(const DepthwiseRow&), DepthwiseRow row, float* floats);

  /// Each weight less its zero point, as [channel][tap].
  static std::vector<float> CenteredWeights(const Graph& graph, const Node& node);

  const Kernels& kernels_;
  const TensorId input_;
  const Window& window_;
  const int64_t channels_;
};

/// Null unless the processor multiplies four bytes at a time, and the node suits that.
std::unique_ptr<WeightedLayer> MakeQuadDepthwise(Lowering& lowering, const Node& node);

}  // namespace triga::cpu
