#include "drivers/cpu/kernels/integer_dot.h"
#include "drivers/cpu/kernels/slide.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

template <class Instruction>
struct QuadTaps {
  using Element = int32_t;
  using Vector = Int32s;

  static TRIGA_INLINE Int32s Load(const int32_t* from, int64_t lanes) { return LoadLanes(kInts, from, lanes); }
  static TRIGA_INLINE Int32s MulAdd(Int32s inputs, Int32s weights, Int32s sum) {
    return Instruction::Add(sum, inputs, weights);
  }
  static TRIGA_INLINE Int32s Start(const DepthwiseRow& row, int64_t channel, int64_t lanes) {
    return Load(row.corrections + channel, lanes);
  }

  static TRIGA_INLINE auto Scaled(const DepthwiseRow& row, int64_t channel, int64_t lanes) {
    return [scale = Read(row.scales + channel, lanes), bias = Read(row.bias + channel, lanes)](Int32s sum)
               TRIGA_INLINE_LAMBDA { return FusedMulAdd(hn::ConvertTo(kFloats, sum), scale, bias); };
  }

  static void Interleave(const uint8_t* const* rows, bool flip, int32_t* out, int64_t count) {
    constexpr hn::ScalableTag<uint8_t> kTag;
    constexpr int64_t kCount = hn::MaxLanes(kTag);
    const uint8_t* const from[] = {rows[0], rows[1], rows[2], rows[3]};
    const auto interleave = [&](int64_t index, int64_t lanes, int32_t* to) TRIGA_INLINE_LAMBDA {
      const auto bytes = [&](int row) TRIGA_INLINE_LAMBDA {
        return hn::Xor(LoadLanes(kTag, from[row] + index, lanes), hn::Set(kTag, flip ? 0x80 : 0));
      };
      hn::StoreInterleaved4(bytes(0), bytes(1), bytes(2), bytes(3), kTag, reinterpret_cast<uint8_t*>(to));
    };
    int64_t index = 0;
    for (; index + kCount <= count; index += kCount) interleave(index, kCount, out + index);
    if (index == count) return;
    int32_t last[kCount];
    interleave(index, count - index, last);
    std::memcpy(out + index, last, (count - index) * sizeof(int32_t));
  }
};

template <class Instruction>
void AddQuadsOf(Kernels& kernels) {
  if constexpr (Instruction::kGroup == 4) {
    kernels.quad_depthwise = {kDTypeOf<typename Instruction::Input>, QuadTaps<Instruction>::Interleave,
                              Slider<QuadTaps<Instruction>>::Run};
  }
}

}  // namespace

void AddQuadDepthwise(Kernels& kernels) { AddQuadsOf<Dot>(kernels); }

}  // namespace triga::cpu::TRIGA_ISA
