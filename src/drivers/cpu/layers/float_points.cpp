#include "drivers/cpu/layers/winograd.h"

namespace triga::cpu {
namespace {

class FloatPoints final : public WinogradPoints {
 public:
  FloatPoints(Lowering& lowering, const Node& node, const WinogradKernel& kernel)
      : kernels_(lowering.kernels), kernel_(kernel) {
    const Tensor& weights = lowering[node.inputs[1]];
    outputs_ = kernel.outputs;
    panels_ = Panels::Of(weights.shape[1], weights.shape[0], kernels_.lanes,
                         lowering.MethodOf(node).PanelVectors(kernels_.panel_vectors));
    input_floats_ = RoundUp(panels_.depth, kernels_.lanes);
    weight_bytes_ = count() * panels_.elements() * sizeof(float);
    bias_ = lowering.weights.Keep<float>(panels_.padded_columns(), [&](float* out) {
      CopyBias(BiasOf(lowering.graph, node), 0, panels_.columns, panels_.padded_columns(), out);
    });
    weights_ = lowering.weights.Keep<float>(count() * panels_.elements(), [&](float* out) {
      PackPoints(weights, panels_, 1, lowering.threads, kernel.transform_weights, out);
    });
  }

  void TransformInput(const Pixels<const void>& image, int64_t top, int64_t left, int64_t channels,
                      Rows<float> points) const override {
    kernel_.transform_input({static_cast<const float*>(image.data), image.row_step, image.column_step, image.extent},
                            top, left, channels, points);
  }

  void Multiply(int64_t point, int64_t tiles, const float* inputs, float* sums) const override {
    const Run run{0, panels_.depth};
    MultiplyFloats(kernels_, {inputs, input_floats_, &run}, tiles, weights_ + point * panels_.elements(), panels_,
                   {0, panels_.count()}, {{sums, panels_.padded_columns()}});
  }

  void TransformOutput(const Frame& frame, const Ending& ending, Rows<float> sums, Spot corner, Extent extent,
                       int64_t width) const override {
    const FloatEnding rest(kernels_, ending);
    const Rows<float> out = ending.OutAt(frame, corner);
    const Rows<const float> addend = rest.adds_early() ? ending.ResidualAt(frame, corner) : Rows<const float>{};
    kernel_.transform_output({sums.data, sums.step}, panels_.columns, bias_,
                             {addend.data, width * addend.step, addend.step}, rest.bounds(),
                             {out.data, width * out.step, out.step, extent});
  }

 private:
  const Kernels& kernels_;
  const WinogradKernel& kernel_;
  const float* bias_;
  const float* weights_;
};

}  // namespace

std::unique_ptr<WinogradPoints> MakeFloatPoints(Lowering& lowering, const Node& node, int outputs) {
  return std::make_unique<FloatPoints>(lowering, node, lowering.kernels.winograd[outputs / 2 - 1]);
}

}  // namespace triga::cpu
