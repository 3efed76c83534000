#include "drivers/cpu/kernels/vector.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

constexpr hn::ScalableTag<uint8_t> kBytes;
constexpr int64_t kByteLanes = hn::MaxLanes(kBytes);

template <class Body>
TRIGA_INLINE void WithIntegerType(DType dtype, const Body& body) {
  if (dtype == DType::kInt8) return body(int8_t{});
  if (dtype == DType::kUint8) return body(uint8_t{});
  if (dtype == DType::kInt16) return body(int16_t{});
  body(uint16_t{});
}

void Quantize(Rows<const float> in, Rows<void> out, Extent extent, const Encoding& encoding, bool divide) {
  const Floats factor = Splat(divide ? encoding.scale : 1 / encoding.scale);
  WithIntegerType(encoding.dtype, [&]<class T>(T) TRIGA_INLINE_LAMBDA {
    const Encoder<T> encode(encoding);
    for (int64_t row = 0; row < extent.rows; ++row) {
      const float* from = in.data + row * in.step;
      T* to = static_cast<T*>(out.data) + row * out.step;
      ForVectors(extent.columns, [&](int64_t column, int64_t lanes) TRIGA_INLINE_LAMBDA {
        const Floats value = Read(from + column, lanes);
        encode(divide ? value / factor : value * factor, to + column, lanes);
      });
    }
  });
}

void Dequantize(Rows<const void> in, Rows<float> out, Extent extent, const Encoding& encoding) {
  const Floats zero_point = Splat(static_cast<float>(encoding.zero_point));
  const Floats scale = Splat(encoding.scale);
  WithIntegerType(encoding.dtype, [&]<class T>(T) TRIGA_INLINE_LAMBDA {
    for (int64_t row = 0; row < extent.rows; ++row) {
      const T* from = static_cast<const T*>(in.data) + row * in.step;
      float* to = out.data + row * out.step;
      ForVectors(extent.columns, [&](int64_t column, int64_t lanes) TRIGA_INLINE_LAMBDA {
        Write((Read(from + column, lanes) - zero_point) * scale, to + column, lanes);
      });
    }
  });
}

void LookUp(const uint8_t* table, const uint8_t* in, uint8_t* out, int64_t count) {
  int64_t index = 0;
#if HWY_TARGET == HWY_NEON
  // An index past a table of 64 leaves its lane as it was.
  uint8x16x4_t quarters[4];
  for (int quarter = 0; quarter < 4; ++quarter) quarters[quarter] = vld1q_u8_x4(table + 64 * quarter);
  for (; index + kByteLanes <= count; index += kByteLanes) {
    uint8x16_t indices = vld1q_u8(in + index);
    uint8x16_t found = indices;
    TRIGA_UNROLL for (const uint8x16x4_t& quarter : quarters) {
      found = vqtbx4q_u8(found, quarter, indices);
      indices = vsubq_u8(indices, vdupq_n_u8(64));
    }
    vst1q_u8(out + index, found);
  }
#elif HWY_TARGET == HWY_AVX3
  // The table as 128 pairs of bytes: the index's top bit picks the half, its next six the pair, its last the byte.
  const __m512i quarters[4] = {_mm512_loadu_si512(table), _mm512_loadu_si512(table + 64),
                               _mm512_loadu_si512(table + 128), _mm512_loadu_si512(table + 192)};
  const auto pairs_at = [&](__m512i pair, __mmask32 upper) TRIGA_INLINE_LAMBDA {
    return _mm512_mask_blend_epi16(upper, _mm512_permutex2var_epi16(quarters[0], pair, quarters[1]),
                                   _mm512_permutex2var_epi16(quarters[2], pair, quarters[3]));
  };
  const __m512i first_of_pair = _mm512_set4_epi32(0x0e0e0c0c, 0x0a0a0808, 0x06060404, 0x02020000);
  for (; index + kByteLanes <= count; index += kByteLanes) {
    const __m512i indices = _mm512_loadu_si512(in + index);
    const __m512i even = pairs_at(_mm512_srli_epi16(indices, 1), _mm512_movepi16_mask(_mm512_slli_epi16(indices, 8)));
    const __m512i odd = pairs_at(_mm512_srli_epi16(indices, 9), _mm512_movepi16_mask(indices));
    const __m512i byte = _mm512_or_si512(_mm512_and_si512(indices, _mm512_set1_epi8(1)), first_of_pair);
    _mm512_storeu_si512(out + index,
                        _mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(even, byte), 0xaaaaaaaaaaaaaaaa, odd, byte));
  }
#elif HWY_TARGET == HWY_AVX2
  // A shuffle looks in one row of 16 and gives zero for a negative index. So each half of the table is kept as the
  // differences between its rows, and an index gathers those up to its own row.
  constexpr hn::ScalableTag<int8_t> kSigned;
  const auto row_of = [&](int row) TRIGA_INLINE_LAMBDA { return hn::LoadDup128(kBytes, table + 16 * row); };
  hn::Vec<decltype(kBytes)> differences[16];
  for (int row = 0; row < 16; ++row)
    differences[row] = row % 8 == 0 ? row_of(row) : hn::Xor(row_of(row), row_of(row - 1));
  for (; index + kByteLanes <= count; index += kByteLanes) {
    auto lower = hn::BitCast(kSigned, hn::LoadU(kBytes, in + index));
    auto upper = hn::Xor(lower, hn::Set(kSigned, -128));
    auto found = hn::Zero(kSigned);
    TRIGA_UNROLL for (int row = 0; row < 8; ++row) {
      found = hn::Xor3(found, hn::TableLookupBytesOr0(differences[row], lower),
                       hn::TableLookupBytesOr0(differences[row + 8], upper));
      lower = hn::SaturatedSub(lower, hn::Set(kSigned, 16));
      upper = hn::SaturatedSub(upper, hn::Set(kSigned, 16));
    }
    hn::StoreU(hn::BitCast(kBytes, found), kBytes, out + index);
  }
#endif
  for (; index < count; ++index) out[index] = table[in[index]];
}

void Recode(const uint8_t* in, void* out, int64_t count, bool flip, bool widen) {
  const uint8_t top_bit = flip ? 0x80 : 0;
  const auto recode = [&]<class T>(T* to) TRIGA_INLINE_LAMBDA {
    constexpr hn::ScalableTag<T> kWide;
    constexpr hn::Rebind<uint8_t, decltype(kWide)> kNarrow;
    constexpr int64_t kCount = hn::MaxLanes(kWide);
    for (int64_t index = 0; index < count; index += kCount) {
      const int64_t lanes = HWY_MIN(kCount, count - index);
      const auto bytes = hn::Xor(LoadLanes(kNarrow, in + index, lanes), hn::Set(kNarrow, top_bit));
      if constexpr (sizeof(T) == 1) {
        StoreLanes(bytes, kWide, to + index, lanes);
      } else {
        StoreLanes(hn::PromoteTo(kWide, bytes), kWide, to + index, lanes);
      }
    }
  };
  widen ? recode(static_cast<uint16_t*>(out)) : recode(static_cast<uint8_t*>(out));
}

/// Each round of separating even lanes from odd ones moves one bit of the column index into the row index.
TRIGA_INLINE void TransposeSquare(Floats (&rows)[kLanes]) {
#if HWY_TARGET != HWY_SCALAR
  constexpr int kRounds = hwy::FloorLog2(kLanes);
  TRIGA_UNROLL for (int round = 0; round < kRounds; ++round) {
    Floats next[kLanes];
    TRIGA_UNROLL for (int pair = 0; pair < kLanes / 2; ++pair) {
      next[pair] = hn::ConcatEven(kFloats, rows[2 * pair + 1], rows[2 * pair]);
      next[pair + kLanes / 2] = hn::ConcatOdd(kFloats, rows[2 * pair + 1], rows[2 * pair]);
    }
    TRIGA_UNROLL for (int row = 0; row < kLanes; ++row) rows[row] = next[row];
  }
#else
  static_cast<void>(rows);
#endif
}

/// A picture's three planes to interleaved pixels, where squares would be mostly empty.
template <class T>
TRIGA_INLINE int64_t InterleaveThree(Rows<const T> in, T* out, int64_t count) {
  constexpr hn::ScalableTag<T> kTag;
  constexpr int64_t kCount = hn::MaxLanes(kTag);
  int64_t column = 0;
  for (; column + kCount <= count; column += kCount) {
    const auto plane = [&](int row) TRIGA_INLINE_LAMBDA { return hn::LoadU(kTag, in.data + row * in.step + column); };
    hn::StoreInterleaved3(plane(0), plane(1), plane(2), kTag, out + 3 * column);
  }
  return column;
}

/// Bytes are widened to a lane each, so that both sizes share the square.
template <class T>
void Transpose(Rows<const T> in, Rows<T> out, Extent extent) {
  int64_t done = 0;
  if (extent.rows == 3 && out.step == 3) done = InterleaveThree(in, out.data, extent.columns);
  for (int64_t left = done; left < extent.columns; left += kLanes) {
    const int64_t width = HWY_MIN(kLanes, extent.columns - left);
    for (int64_t top = 0; top < extent.rows; top += kLanes) {
      const int64_t height = HWY_MIN(kLanes, extent.rows - top);
      Floats square[kLanes];
      TRIGA_UNROLL for (int row = 0; row < kLanes; ++row) {
        square[row] = row < height ? Read(in.data + (top + row) * in.step + left, width) : hn::Zero(kFloats);
      }
      TransposeSquare(square);
      const Encoder<T> encode({});
      TRIGA_UNROLL for (int row = 0; row < kLanes; ++row) {
        if (row < width) encode(square[row], out.data + (left + row) * out.step + top, height);
      }
    }
  }
}

}  // namespace

void AddConversions(Kernels& kernels) {
  kernels.quantize = Quantize;
  kernels.dequantize = Dequantize;
  kernels.look_up = LookUp;
  kernels.recode = Recode;
  kernels.transpose = Transpose<float>;
  kernels.transpose_bytes = Transpose<uint8_t>;
}

}  // namespace triga::cpu::TRIGA_ISA
