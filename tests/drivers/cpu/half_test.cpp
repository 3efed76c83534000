#include <gtest/gtest.h>

#include "drivers/cpu/harness.h"
#include "drivers/cpu/instruction_sets.h"

namespace triga::cpu {
namespace {

/// Of the largest output. A float16 has 11 bits, and a sum is rounded to them up to 128 times.
constexpr double kHalfTolerance = 5e-3;

class HalfProduct : public testing::Test {
 protected:
  void SetUp() override {
    if (!RunnableKernels().back().half.multiply) GTEST_SKIP() << "this processor has no float16 arithmetic";
  }
};

Array AllOf(float value, const Shape& shape) {
  Array array(DType::kFloat32, shape);
  for (float& element : array.view().span<float>()) element = value;
  return array;
}

TEST_F(HalfProduct, EveryTile) {
  for (const int64_t columns : {15, 16, 17, 21, 24, 31, 32, 33, 40, 100, 104}) {
    for (const int64_t rows : {1, 2, 3, 4, 5, 6, 7, 8, 13}) {
      Case test;
      test.allow_fp16 = true;
      const int64_t depth = 80 + (rows + columns) % 9;
      const TensorId product =
          test.Add(MatMul{.activation = Function::Clamp(-9, 4)},
                   {test.Input({rows, depth}), test.Weights({depth, columns}), test.Weights({columns})});
      test.Check({product}, "matmul fp16", kHalfTolerance);
    }
  }
}

// One float16 sum would stop growing at 32,768, and could never hold the 70,000 that is right.
TEST_F(HalfProduct, ALongSumKeepsGrowing) {
  Case test;
  test.allow_fp16 = true;
  test.Check({test.Add(MatMul{}, {test.Input(AllOf(14, {2, 5000})), test.Constant(AllOf(1, {5000, 16}))})},
             "matmul fp16");
}

TEST_F(HalfProduct, DepthInSeveralBlocksWithEachEnding) {
  for (const int64_t columns : {32, 37}) {
    Case test;
    test.allow_fp16 = true;
    const TensorId x = test.Input({2, 3, 300});
    const auto product = [&](Function activation) {
      return test.Add(MatMul{.transpose_b = true, .activation = activation},
                      {x, test.Weights({columns, 300}), test.Weights({columns})});
    };
    const TensorId early =
        test.Add(Binary{BinaryKind::kAdd, Function::Relu()}, {product(Function::Relu()), product({})});
    test.Check({test.Add(Binary{}, {early, product({FunctionKind::kSilu})})}, "matmul fp16", kHalfTolerance);
  }
}

TEST_F(HalfProduct, Convolutions) {
  for (const Window& window : {Square(1), Square(1, 2), Square(3, 2, 1), Square(3, 1, 2, 2), Square(5, 2, 2)}) {
    for (const int64_t groups : {1, 2}) {
      Case test;
      test.allow_fp16 = true;
      const TensorId weights = test.Weights({groups * 24, 35, window.kernel[0], window.kernel[1]});
      test.Check(
          {test.Add(Conv{window, groups}, {test.Input({2, 7, 6, groups * 35}), weights, test.Weights({groups * 24})})},
          " fp16", kHalfTolerance);
    }
  }
  Case test;
  test.allow_fp16 = true;
  test.Check({test.Add(ConvTranspose{Square(3, 2, 1)}, {test.Input({1, 4, 5, 40}), test.Weights({40, 16, 3, 3})})},
             "transposed conv 3x3 fp16", kHalfTolerance);
}

TEST_F(HalfProduct, InAStack) {
  Case test;
  test.allow_fp16 = true;
  test.cache_bytes = 64 << 10;
  const TensorId wide = test.Add(Conv{Square(1)}, {test.Input({1, 40, 8, 24}), test.Weights({96, 24, 1, 1})});
  const TensorId mixed = test.Add(Conv{Square(3, 1, 1), 96}, {wide, test.Weights({96, 1, 3, 3})});
  test.Check({test.Add(Conv{Square(1)}, {mixed, test.Weights({24, 96, 1, 1})})}, " + conv 1x1 fp16", kHalfTolerance);
}

TEST_F(HalfProduct, WinogradKeepsOnlyTheLayersWhereItIsStillFaster) {
  for (const auto& [size, kernel] : {std::pair{16, "winograd 4x4"}, {5, "conv 3x3 fp16"}}) {
    Case test;
    test.allow_fp16 = true;
    test.Check({test.Add(Conv{Square(3, 1, 1)}, {test.Input({1, size, size, 48}), test.Weights({48, 48, 3, 3})})},
               kernel, kHalfTolerance);
  }
}

TEST_F(HalfProduct, AShallowProductStaysExact) {
  Case test;
  test.allow_fp16 = true;
  test.Check({test.Add(MatMul{}, {test.Input({9, 4}), test.Weights({4, 32})})}, "matmul;");
}

}  // namespace
}  // namespace triga::cpu
