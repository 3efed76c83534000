#include "ir/block_weights.h"

#include <algorithm>

#include "base/error.h"
#include "base/rounding.h"
#include "ir/elements.h"

namespace triga {
namespace {

/// The least and the greatest magnitude that float16 holds with all of its digits.
constexpr float kLeastHalf = 0x1p-14f;
constexpr float kGreatestHalf = 65504;

/// Codes as signed numbers of steps, from -`middle` up to but without `middle`.
struct StepRange {
  int Nearest(float steps) const {
    return static_cast<int>(std::clamp(steps + middle + 0.5f, 0.f, 2 * middle - 1)) - static_cast<int>(middle);
  }

  float middle;
};

/// Puts the weight of the largest magnitude at or near the lowest code, since no positive one reaches as far, and fits
/// the scale to the codes that result.
float BestScale(std::span<const float> block, StepRange range) {
  float extreme = 0;
  for (const float weight : block) {
    if (!std::isfinite(weight)) InvalidArgument("a weight is {}, which cannot be quantized", weight);
    if (std::abs(weight) > std::abs(extreme)) extreme = weight;
  }
  if (!std::isnormal(extreme / (2 * range.middle))) return 0;
  double best_fit = 0;
  double best_scale = 0;
  for (const float reach : {0.f, -0.5f, 0.5f, -1.f}) {
    const float per_unit = -(range.middle + reach) / extreme;
    double along = 0;
    double squares = 0;
    for (const float weight : block) {
      const double steps = range.Nearest(weight * per_unit);
      along += steps * weight;
      squares += steps * steps;
    }
    if (along * along <= best_fit * squares) continue;
    best_fit = along * along / squares;
    best_scale = along / squares;
  }
  return static_cast<float>(best_scale);
}

}  // namespace

BlockWeights QuantizeBlocks(const TensorView& matrix, bool transposed, BlockFormat format) {
  const int64_t columns = matrix.shape[transposed ? 0 : 1];
  const int64_t depth = matrix.shape[transposed ? 1 : 0];
  const int64_t blocks = CeilDiv(depth, format.block);
  const StepRange range{static_cast<float>(1 << (format.bits - 1))};
  BlockWeights result{{DType::kUint8, {columns, blocks, format.block * format.bits / 8}}};
  uint8_t* codes = result.codes.view().as<uint8_t>();
  std::fill_n(codes, result.codes.view().bytes(), 0);
  std::vector<float> scales;
  std::vector<float> weights(blocks * format.block);
  bool halves_hold = true;
  for (int64_t column = 0, bit = 0; column < columns; ++column) {
    const Stretch line = transposed ? Stretch{column * depth, depth} : Stretch{column, depth, columns};
    const float* loaded = Load(matrix, line, weights.data());
    if (loaded != weights.data()) std::copy_n(loaded, depth, weights.data());
    for (int64_t part = 0; part < blocks; ++part) {
      const std::span<const float> block(&weights[part * format.block], format.block);
      float scale = BestScale(block, range);
      const bool half_holds = std::abs(scale) >= kLeastHalf && std::abs(scale) <= kGreatestHalf;
      if (half_holds) scale = static_cast<float>(Half(scale));
      halves_hold &= half_holds || scale == 0;
      scales.push_back(scale);
      for (const float weight : block) {
        const int code = range.Nearest(scale == 0 ? 0 : weight / scale) + static_cast<int>(range.middle);
        codes[bit / 8] |= code << bit % 8;
        bit += format.bits;
      }
    }
  }
  Store<float>(scales, result.scales.Reset(halves_hold ? DType::kFloat16 : DType::kFloat32, {columns, blocks}), 0);
  return result;
}

Expr UnpackCodes(Expr bytes, int64_t bits) {
  if (bits == 8) return bytes.Unsqueezed(-1);
  const Expr shifts = (Iota(IntList(8 / bits).In(bytes.builder())) * static_cast<double>(bits)).As(DType::kUint8);
  return Combine(BinaryKind::kShiftRight, bytes.Unsqueezed(-1), shifts) & ((1 << bits) - 1);
}

Expr DecodeBlocks(Expr codes, Expr scales, Expr zero_points, int64_t bits) {
  const auto for_each_code = [](Expr parameter) { return parameter.As(DType::kFloat32).Unsqueezed({-2, -1}); };
  const Expr unsigned_steps = UnpackCodes(codes, bits).As(DType::kFloat32);
  const Expr steps = zero_points ? unsigned_steps - for_each_code(zero_points) : unsigned_steps - (1 << (bits - 1));
  const Expr width = codes.Length(-2) * codes.Length(-1) * (8.0 / static_cast<double>(bits));
  return (steps * for_each_code(scales)).Reshaped({codes.Lengths(0, -2), width});
}

}  // namespace triga
