#include <gtest/gtest.h>

#include <cmath>

#include "drivers/cpu/harness.h"

// The layers of language models.
namespace triga::cpu {
namespace {

Array HalfScales(const Shape& shape) {
  std::vector<Half> scales;
  for (int64_t index = 0; index < shape.elements(); ++index)
    scales.emplace_back(static_cast<float>(index % 13 - 6) / 64);
  return Array::Of(shape, scales);
}

TEST(BlockMatMul, EveryWidthOfCodeAtTileEdges) {
  for (const int64_t bits : {2, 4, 8}) {
    for (const bool round_input : {false, true}) {
      for (const auto& [rows, columns] : {std::pair{1, 70}, {2, 1}, {5, 33}, {9, 32}, {16, 7}}) {
        SCOPED_TRACE(fmt::format("{} bits, {} rows, {} columns", bits, rows, columns));
        Case test;
        const BlockMatMul op{bits, round_input};
        const TensorId a = test.Input({1, rows, 75}, 3, {1});
        const auto codes = [&](int64_t blocks, int64_t block) {
          return test.Constant(test.Integers(DType::kUint8, {columns, blocks, block * bits / 8}));
        };
        const TensorId packed_zero_points = test.Constant(test.Integers(DType::kUint8, {columns, (5 * bits + 7) / 8}));
        test.Check({test.Add(op, {a, codes(3, 32), test.Constant(HalfScales({columns, 3}))}),
                    test.Add(op, {a, codes(5, 16), test.Constant(HalfScales({columns, 5})), packed_zero_points}),
                    test.Add(op, {a, codes(1, 128), test.Weights({columns, 1}), test.Weights({columns, 1}, 9),
                                  test.Weights({columns})})},
                   "-bit blocks");
      }
    }
  }
}

TEST(BlockMatMul, ExtremeCodesAndInputsSumExactly) {
  for (const int64_t bits : {4, 8}) {
    Case test;
    const TensorId a = test.Input(Array::Of({1, 256}, std::vector<float>(256, -127)));
    const TensorId codes = test.Constant(Array::Of({3, 1, 32 * bits}, std::vector<uint8_t>(96 * bits, 255)));
    const TensorId scales = test.Constant(Array::Of<float>({3, 1}, {1, 2, -1}));
    test.Check({test.Add(BlockMatMul{bits, true}, {a, codes, scales})}, "-bit blocks", 0);
  }
}

TEST(BlockMatMul, ZerosAndNanStayInTheirRowsOfALongInput) {
  Case test;
  std::vector<float> values(size_t{150} * 512, 0.25f);
  std::fill_n(values.begin(), 600, 0);
  values[size_t{140} * 512 + 3] = NAN;
  const TensorId codes = test.Constant(test.Integers(DType::kUint8, {5, 16, 16}));
  test.Check({test.Add(BlockMatMul{}, {test.Input(Array::Of({150, 512}, values)), codes, test.Weights({5, 16})})},
             "-bit blocks");
}

/// Query q of `queries` sees the `window` keys that end with its own. The first sees none.
Array WindowMask(int64_t queries, int64_t keys, int64_t window, float hidden) {
  std::vector<float> mask(queries * keys, hidden);
  for (int64_t query = queries > 1 ? 1 : 0; query < queries; ++query) {
    const int64_t end = keys - queries + query + 1 - 70;
    std::fill(&mask[query * keys + std::max<int64_t>(0, end - window)], &mask[query * keys + end], 0.5f);
  }
  return Array::Of({queries, keys}, mask);
}

TEST(Attention, ManyTilesOfKeysWithHiddenOnesSkipped) {
  for (const auto& [queries, keys] : {std::pair{1, 257}, {1, 1100}, {100, 600}}) {
    for (const float hidden : {-INFINITY, std::numeric_limits<float>::lowest()}) {
      Case test;
      const TensorId q = test.Input({1, 4, queries, 9}, 3);
      const TensorId k = test.Input({1, 2, keys, 9}, 3);
      const TensorId v = test.Input({1, 2, keys, 67});
      test.Check({test.Add(Attention{}, {q, k, v}),
                  test.Add(Attention{0.5}, {q, k, v, test.Input(WindowMask(queries, keys, 300, hidden))})},
                 "attention");
    }
  }
}

TEST(Append, WritesEachSequenceFromItsOwnStart) {
  for (const int64_t length : {3, 9}) {
    Case test;
    const TensorId rows = test.Add(Transpose{{0, 2, 1, 3}}, {test.Input({2, 2, 3, 17})});
    const TensorId starts = test.Input(Array::Of<int32_t>({2}, {3, 0}));
    test.Check({test.Add(Append{}, {test.Input({2, 3, 5, 17}), rows, starts, test.Vector({length})})}, "append");
  }
}

}  // namespace
}  // namespace triga::cpu
