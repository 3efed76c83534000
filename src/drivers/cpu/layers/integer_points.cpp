#include "drivers/cpu/kernels/integer_winograd.h"
#include "drivers/cpu/layers/requantization.h"
#include "drivers/cpu/layers/winograd.h"

namespace triga::cpu {
namespace {

class IntegerPoints final : public WinogradPoints {
 public:
  IntegerPoints(Lowering& lowering, const Node& node, const IntegerWinogradKernel& kernel)
      : kernel_(kernel),
        input_(EncodingOf(lowering[node.inputs[0]])),
        requantization_(lowering, node, {0, lowering[node.inputs[1]].shape[0]},
                        RoundUp(lowering[node.inputs[1]].shape[0], lowering.kernels.lanes)) {
    const Kernels& kernels = lowering.kernels;
    const Tensor& weights = lowering[node.inputs[1]];
    outputs_ = kernel.outputs;
    panels_ = Panels::Of(RoundUp(weights.shape[1], kernels.integer.group), weights.shape[0], kernels.lanes,
                         lowering.MethodOf(node).PanelVectors(kernels.integer.panel_vectors));
    input_floats_ = RoundUp(panels_.depth / kWordsInFloat, kernels.lanes);
    weight_bytes_ = count() * panels_.elements() * sizeof(int16_t);
    weights_ = lowering.weights.Keep<int16_t>(count() * panels_.elements(), [&](int16_t* out) {
      PackPoints(weights, panels_, kernels.integer.group, lowering.threads, kernel.transform_weights, out);
    });
  }

  void TransformInput(const Pixels<const void>& image, int64_t top, int64_t left, int64_t channels,
                      Rows<float> points) const override {
    kernel_.transform_input(image, input_, top, left, channels,
                            {reinterpret_cast<int16_t*>(points.data), points.step * kWordsInFloat});
  }

  void Multiply(int64_t point, int64_t tiles, const float* inputs, float* sums) const override {
    const Run run{0, panels_.depth};
    for (int64_t panel = 0; panel < panels_.count(); ++panel) {
      const int16_t* weights = weights_ + point * panels_.elements() + panels_.Offset(panel);
      const int64_t columns = panels_.PaddedColumns(panel);
      kernel_.multiply(
          {{inputs, input_floats_ * kWordsInFloat, &run}, weights, {tiles, columns}, weights + panels_.depth * columns},
          {reinterpret_cast<int32_t*>(sums) + panels_.First(panel), panels_.padded_columns()});
    }
  }

  void TransformOutput(const Frame& frame, const Ending& ending, Rows<float> sums, Spot corner, Extent extent,
                       int64_t width) const override {
    kernel_.transform_output({reinterpret_cast<int32_t*>(sums.data), sums.step}, panels_.padded_columns(),
                             requantization_.scales(), requantization_.offsets(), requantization_.bounds());
    for (int64_t line = 0; line < extent.rows; ++line) {
      requantization_.Finish({sums.data + line * outputs_ * sums.step, sums.step},
                             ending.OutAt(frame, {corner.pixel + line * width}, requantization_.output_size()),
                             {extent.columns, panels_.columns});
    }
  }

 private:
  static constexpr int64_t kWordsInFloat = 2;

  const IntegerWinogradKernel& kernel_;
  Encoding input_;
  Requantization requantization_;
  const int16_t* weights_;
};

}  // namespace

bool HasIntegerPoints(const Lowering& lowering, const Node& node) {
  const Tensor& weights = lowering[node.inputs[1]];
  return lowering.kernels.integer.winograd && IsQuantizedBytes(lowering[node.outputs[0]]) &&
         weights.dtype == DType::kInt8 && weights.shape[1] <= IntegerWinogradKernel::kMostInputs &&
         std::ranges::all_of(weights.quantization->zero_points, [](int32_t zero_point) { return zero_point == 0; });
}

std::unique_ptr<WinogradPoints> MakeIntegerPoints(Lowering& lowering, const Node& node, int outputs) {
  return std::make_unique<IntegerPoints>(lowering, node, lowering.kernels.integer.winograd[outputs / 2 - 1]);
}

}  // namespace triga::cpu
