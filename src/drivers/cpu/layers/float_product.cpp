#include <cstring>

#include "drivers/cpu/layers/product.h"

namespace triga::cpu {
namespace {

class FloatProduct final : public Product {
 public:
  FloatProduct(Lowering& lowering, const ProductSource& source) : kernels_(lowering.kernels) {
    const WeightMatrix& matrix = source.matrix;
    panels_ = Panels::Of(std::ssize(matrix.depth_offsets), matrix.columns, kernels_.lanes,
                         lowering.MethodOf(source.node).PanelVectors(kernels_.panel_vectors));
    weight_bytes_ = panels_.elements() * sizeof(float);
    bias_ = lowering.weights.Keep<float>(panels_.padded_columns(), [&](float* out) {
      CopyBias(BiasOf(lowering.graph, source.node), source.first_channel, matrix.columns, panels_.padded_columns(),
               out);
    });
    weights_ = lowering.weights.Keep<float>(panels_.elements(),
                                            [&](float* out) { PackPanels(matrix, panels_, 1, lowering.threads, out); });
  }

  void Stage(const std::byte* from, std::byte* to, int64_t count) const override {
    std::memcpy(to, from, count * sizeof(float));
  }

  void StageZeros(const Frame&, std::byte* to, int64_t count) const override {
    std::memset(to, 0, count * sizeof(float));
  }

  size_t ScratchBytes(int64_t) const override { return 0; }

  void Multiply(const Frame& frame, const Ending& ending, const ProductCall& call) const override {
    const FloatEnding rest(kernels_, ending);
    const FloatEpilogue epilogue{ending.OutAt(frame, call.out), bias_,
                                 rest.adds_early() ? ending.ResidualAt(frame, call.out) : Rows<const float>{},
                                 rest.bounds()};
    if (!rest.has_rest()) return MultiplyFloats(kernels_, call.a, call.rows, weights_, panels_, call.panels, epilogue);
    for (int64_t panel = call.panels.begin; panel < call.panels.end; ++panel) {
      MultiplyFloats(kernels_, call.a, call.rows, weights_, panels_, {panel, panel + 1}, epilogue);
      const Spot spot{call.out.pixel, call.out.column + panels_.First(panel), call.out.stride};
      rest.Finish(ending.OutAt(frame, spot), ending.ResidualAt(frame, spot), {call.rows, panels_.Columns(panel)});
    }
  }

 private:
  const Kernels& kernels_;
  const float* bias_;
  const float* weights_;
};

}  // namespace

std::unique_ptr<Product> MakeFloatProduct(Lowering& lowering, const ProductSource& source) {
  return std::make_unique<FloatProduct>(lowering, source);
}

}  // namespace triga::cpu
