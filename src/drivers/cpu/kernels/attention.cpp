#include "drivers/cpu/kernels/attention.h"

#include "drivers/cpu/kernels/math.h"

namespace triga::cpu::TRIGA_ISA {
namespace {

/// The rows' maxima come first, so that no row's exponentials wait for its reduction across lanes.
void AdvanceSoftmax(const SoftmaxTile& arguments) {
  const SoftmaxTile tile = arguments;
  for (int64_t row = 0; row < tile.extent.rows; ++row) {
    float* scores = tile.scores.data + row * tile.scores.step;
    Floats largest = Splat(tile.largest[row]);
    ForVectors(tile.extent.columns, [&](int64_t key, int64_t lanes) TRIGA_INLINE_LAMBDA {
      Floats score = Read(scores + key, lanes) * Splat(tile.scale);
      if (tile.mask.data) score += Read(tile.mask.data + row * tile.mask.step + key, lanes);
      Write(FirstLanes(score, lanes, -kInfinity), scores + key);
      largest = hn::Max(largest, FirstLanes(score, lanes, -kInfinity));
    });
    const float now = hn::GetLane(hn::MaxOfLanes(kFloats, largest));
    tile.factors[row] = tile.largest[row] - now;
    tile.largest[row] = now;
  }
  ForVectors(tile.extent.rows, [&](int64_t row, int64_t lanes) TRIGA_INLINE_LAMBDA {
    Write(ExpOfNegative(Read(tile.factors + row, lanes)), tile.factors + row, lanes);
  });
  for (int64_t row = 0; row < tile.extent.rows; ++row) {
    float* scores = tile.scores.data + row * tile.scores.step;
    const Floats largest = Splat(tile.largest[row]);
    Floats sums = hn::Zero(kFloats);
    for (int64_t key = 0; key < tile.extent.columns; key += kLanes) {
      const Floats power = ExpOfNegative(Read(scores + key) - largest);
      Write(power, scores + key);
      sums += power;
    }
    tile.totals[row] = tile.totals[row] * tile.factors[row] + hn::GetLane(hn::SumOfLanes(kFloats, sums));
  }
}

template <int kCount>
struct KeyCount {
  static constexpr int kValue = kCount;
};

/// Calls body(KeyCount, first, its row of the matrix, row of a) for a few rows of the matrix at a time.
template <class Body>
TRIGA_INLINE void ForKeys(const UnpackedProduct& product, const Body& body) {
  constexpr int64_t kKeysAhead = 16;
  const auto take = [&]<class Count>(Count count, int64_t first) TRIGA_INLINE_LAMBDA {
    const float* keys = product.matrix.data + first * product.matrix.step;
    for (int64_t column = 0; column < product.extent.columns; column += 64 / sizeof(float)) {
      TRIGA_UNROLL for (int key = 0; key < Count::kValue; ++key) {
        __builtin_prefetch(keys + (key + kKeysAhead) * product.matrix.step + column, 0, 2);
      }
    }
    for (int64_t row = 0; row < product.rows; ++row) body(count, first, keys, row);
  };
  int64_t first = 0;
  for (; first + 4 <= product.extent.rows; first += 4) take(KeyCount<4>(), first);
  for (; first < product.extent.rows; ++first) take(KeyCount<1>(), first);
}

void ScoreKeys(const UnpackedProduct& arguments) {
  const UnpackedProduct product = arguments;
  ForKeys(product, [&]<class Count>(Count, int64_t first, const float* keys, int64_t row) TRIGA_INLINE_LAMBDA {
    Floats sums[Count::kValue];
    TRIGA_UNROLL for (Floats& sum : sums) sum = hn::Zero(kFloats);
    ForVectors(product.extent.columns, [&](int64_t column, int64_t lanes) TRIGA_INLINE_LAMBDA {
      const Floats query = Read(product.a.data + row * product.a.step + column, lanes);
      TRIGA_UNROLL for (int key = 0; key < Count::kValue; ++key) {
        sums[key] = hn::MulAdd(query, Read(keys + key * product.matrix.step + column, lanes), sums[key]);
      }
    });
    TRIGA_UNROLL for (int key = 0; key < Count::kValue; ++key) {
      product.out.data[row * product.out.step + first + key] = hn::GetLane(hn::SumOfLanes(kFloats, sums[key]));
    }
  });
}

void WeighValues(const UnpackedProduct& arguments) {
  const UnpackedProduct product = arguments;
  ForKeys(product, [&]<class Count>(Count, int64_t first, const float* values, int64_t row) TRIGA_INLINE_LAMBDA {
    Floats shares[Count::kValue];
    TRIGA_UNROLL for (int key = 0; key < Count::kValue; ++key) {
      shares[key] = Splat(product.a.data[row * product.a.step + first + key]);
    }
    float* out = product.out.data + row * product.out.step;
    ForVectors(product.extent.columns, [&](int64_t column, int64_t lanes) TRIGA_INLINE_LAMBDA {
      Floats sum = Read(out + column, lanes);
      TRIGA_UNROLL for (int key = 0; key < Count::kValue; ++key) {
        sum = hn::MulAdd(shares[key], Read(values + key * product.matrix.step + column, lanes), sum);
      }
      Write(sum, out + column, lanes);
    });
  });
}

}  // namespace

void AddAttention(Kernels& kernels) {
  static constexpr AttentionKernels kSteps{.softmax = AdvanceSoftmax, .score = ScoreKeys, .weigh = WeighValues};
  kernels.attention = &kSteps;
}

}  // namespace triga::cpu::TRIGA_ISA
