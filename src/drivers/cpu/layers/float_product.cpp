#include <cstring>

#include "drivers/cpu/layers/product.h"

namespace triga::cpu {
namespace {

/// Reads and writes float32, and multiplies `Element`s: floats, or Halves.
template <class Element>
class FloatProduct final : public Product {
 public:
  FloatProduct(Lowering& lowering, const ProductSource& source) : kernels_(lowering.kernels) {
    const WeightMatrix& matrix = source.matrix;
    const int lanes = kIsHalf ? kernels_.half.lanes : kernels_.lanes;
    const int vectors = kIsHalf ? kernels_.half.panel_vectors : kernels_.panel_vectors;
    panels_ = Panels::Of(std::ssize(matrix.depth_offsets), matrix.columns, lanes,
                         lowering.MethodOf(source.node).PanelVectors(vectors));
    staged_size_ = sizeof(Element);
    reads_in_place_ = !kIsHalf;
    weight_bytes_ = panels_.elements() * sizeof(Element);
    bias_ = lowering.weights.Keep<float>(panels_.padded_columns(), [&](float* out) {
      CopyBias(BiasOf(lowering.graph, source.node), source.first_channel, matrix.columns, panels_.padded_columns(),
               out);
    });
    weights_ =
        lowering.weights.Keep<Element>(panels_.elements(), [&](Element* out) { Pack(matrix, lowering.threads, out); });
  }

  bool is_half() const override { return kIsHalf; }

  void Stage(const std::byte* from, std::byte* to, int64_t count) const override {
    if constexpr (kIsHalf) {
      kernels_.half.narrow(reinterpret_cast<const float*>(from), reinterpret_cast<Half*>(to), count);
    } else {
      std::memcpy(to, from, count * sizeof(float));
    }
  }

  void StageZeros(const Frame&, std::byte* to, int64_t count) const override {
    std::memset(to, 0, count * sizeof(Element));
  }

  size_t ScratchBytes(int64_t) const override { return 0; }

  void Multiply(const Frame& frame, const Ending& ending, const ProductCall& call) const override {
    const FloatEnding rest(kernels_, ending);
    const FloatEpilogue epilogue{ending.OutAt(frame, call.out), bias_,
                                 rest.adds_early() ? ending.ResidualAt(frame, call.out) : Rows<const float>{},
                                 rest.bounds()};
    MultiplyFloats(kernels_, call.a, call.rows, weights_, panels_, call.panels, epilogue);
    if (!rest.has_rest()) return;
    const int64_t first = panels_.First(call.panels.begin);
    const Spot spot{call.out.pixel, call.out.column + first, call.out.stride};
    rest.Finish(ending.OutAt(frame, spot), ending.ResidualAt(frame, spot),
                {call.rows, std::min(panels_.columns, panels_.First(call.panels.end)) - first});
  }

 private:
  static constexpr bool kIsHalf = std::is_same_v<Element, Half>;

  void Pack(const WeightMatrix& matrix, ThreadPool& threads, float* out) const {
    PackPanels(matrix, panels_, 1, threads, out);
  }

  void Pack(const WeightMatrix& matrix, ThreadPool& threads, Half* out) const {
    const int64_t panel_size = panels_.depth * panels_.width;
    const AlignedBytes scratch(threads.size() * panel_size * sizeof(float));
    const std::byte* data = matrix.tensor.data.bytes().data();
    threads.For(panels_.count(), [&](int64_t panel, int thread) {
      float* floats = reinterpret_cast<float*>(scratch.data()) + thread * panel_size;
      PackPanel(matrix, data, panels_, panel, 1, floats);
      kernels_.half.narrow(floats, out + panels_.Offset(panel), panels_.depth * panels_.PaddedColumns(panel));
    });
  }

  const Kernels& kernels_;
  const float* bias_;
  const Element* weights_;
};

}  // namespace

double HalfSpeedup(const Lowering& lowering, int64_t depth, int64_t columns) {
  const Kernels& kernels = lowering.kernels;
  if (!lowering.allows_fp16 || !kernels.half.multiply || depth == 0) return 1;
  // For one row, in the time of a multiply-add. These counts are a Cortex-A76's, by llvm-mca.
  constexpr int64_t kEndingFloats = 2, kEndingHalves = 14, kNarrowingAnInput = 1;
  const int64_t floats = CeilDiv(columns, kernels.lanes) * (depth + kEndingFloats);
  const int64_t halves =
      CeilDiv(columns, kernels.half.lanes) * (depth + CeilDiv(depth, kMostHalfDepth) * kEndingHalves) +
      depth * kNarrowingAnInput;
  return std::max(1.0, static_cast<double>(floats) / static_cast<double>(halves));
}

std::unique_ptr<Product> MakeFloatProduct(Lowering& lowering, const ProductSource& source) {
  if (HalfSpeedup(lowering, std::ssize(source.matrix.depth_offsets), source.matrix.columns) > 1) {
    return std::make_unique<FloatProduct<Half>>(lowering, source);
  }
  return std::make_unique<FloatProduct<float>>(lowering, source);
}

}  // namespace triga::cpu
