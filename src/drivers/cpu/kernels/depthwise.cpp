#include "drivers/cpu/kernels/slide.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

struct FloatTaps {
  using Element = float;
  using Vector = Floats;

  static TRIGA_INLINE Floats Load(const float* from, int64_t lanes) { return Read(from, lanes); }
  static TRIGA_INLINE Floats MulAdd(Floats input, Floats weight, Floats sum) { return hn::MulAdd(input, weight, sum); }
  static TRIGA_INLINE Floats Start(const DepthwiseRow&, int64_t, int64_t) { return hn::Zero(kFloats); }

  static TRIGA_INLINE auto Scaled(const DepthwiseRow& row, int64_t channel, int64_t lanes) {
    return [scale = row.scales ? Read(row.scales + channel, lanes) : Splat(1), bias = Read(row.bias + channel, lanes)](
               Floats sum) TRIGA_INLINE_LAMBDA { return FusedMulAdd(sum, scale, bias); };
  }
};

}  // namespace

void AddDepthwise(Kernels& kernels) {
  kernels.depthwise = Slider<FloatTaps>::Run;
  kernels.quad_depthwise = {};
}

}  // namespace triga::cpu::TRIGA_ISA
