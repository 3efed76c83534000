#pragma once

#include "drivers/cpu/encoding.h"
#include "drivers/cpu/layer.h"

namespace triga::cpu {

/// Where a block of a layer's output starts. Its rows are every `stride`-th pixel from there.
struct Spot {
  int64_t pixel = 0;
  int64_t column = 0;
  int64_t stride = 1;
};

/// What happens to a layer's sums on their way to `out`: after(before(sums) + residual).
/// Without a residual, only `after` applies.
struct Ending {
  /// With the steps of these shapes.
  Ending BoundTo(const Binding& binding) const {
    return {out, residual, before, after, binding.PixelStep(out), residual == kNone ? 0 : binding.PixelStep(residual)};
  }

  /// For elements of `size` bytes.
  Rows<void> OutAt(const Frame& frame, Spot spot, size_t size) const {
    return {frame.At(out) + (spot.pixel * out_step + spot.column) * size, spot.stride * out_step};
  }
  Rows<float> OutAt(const Frame& frame, Spot spot) const {
    return {frame.At<float>(out) + spot.pixel * out_step + spot.column, spot.stride * out_step};
  }
  /// Null without a residual.
  Rows<const float> ResidualAt(const Frame& frame, Spot spot) const {
    if (residual == kNone) return {};
    return {frame.At<float>(residual) + spot.pixel * residual_step + spot.column, spot.stride * residual_step};
  }

  TensorId out = kNone;
  TensorId residual = kNone;  ///< Float32 and of the output's shape.
  Function before;
  Function after;
  int64_t out_step = 0;  ///< From pixel to pixel.
  int64_t residual_step = 0;
};

/// An Ending for float32, divided between a kernel's registers and a pass over what that kernel has just written.
class FloatEnding {
 public:
  FloatEnding(const Kernels& kernels, const Ending& ending) : kernels_(kernels), ending_(ending) {}

  /// Whether the kernel itself adds the residual. Only then may the output take the residual's memory.
  bool adds_early() const { return ending_.residual != kNone && ending_.before.identity(); }
  Bounds bounds() const { return BoundsOf(adds_late() ? ending_.before : ending_.after); }
  bool has_rest() const { return adds_late() || !IsBoundsOnly(ending_.after); }

  /// Does the rest to a block of the output. `residual` is the same block of the residual.
  void Finish(Rows<float> out, Rows<const float> residual, Extent extent) const {
    const Rows<const float> sums{out.data, out.step};
    if (adds_late()) {
      if (!IsBoundsOnly(ending_.before)) ApplyFunction(kernels_, ending_.before, sums, out, extent);
      kernels_.binary(BinaryKind::kAdd)({sums}, {residual}, out, extent);
    }
    if (has_rest() && !ending_.after.identity()) ApplyFunction(kernels_, ending_.after, sums, out, extent);
  }

 private:
  bool adds_late() const { return ending_.residual != kNone && !adds_early(); }

  const Kernels& kernels_;
  Ending ending_;
};

/// A layer that multiplies by packed weights. LowerProduct gives it its Ending, which may take in a residual Add.
class WeightedLayer {
 public:
  virtual ~WeightedLayer() = default;

  virtual std::string name() const = 0;
  virtual Work Bind(const Binding& binding, const Ending& ending) const = 0;
  virtual std::optional<LineWork> BindLines(const Binding&, const Ending&) const { return std::nullopt; }
  /// Whether it finds its input's pixels by Binding::PixelStep.
  virtual bool reads_nested() const { return true; }
};

}  // namespace triga::cpu
