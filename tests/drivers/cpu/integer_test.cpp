#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "drivers/cpu/harness.h"
#include "drivers/cpu/instruction_sets.h"
#include "drivers/cpu/kernels/integer_winograd.h"

namespace triga::cpu {
namespace {

constexpr DType kByteTypes[] = {DType::kInt8, DType::kUint8};

int32_t Middle(DType dtype) { return dtype == DType::kUint8 ? 128 : 0; }

TensorId Activations(Case& test, DType dtype, const Shape& shape, float scale = 0.02f) {
  return test.Quantized(test.Input(test.Integers(dtype, shape)), {{scale}, {Middle(dtype) - 37}});
}

/// Int8 weights are symmetric with a scale for each channel. Uint8 ones are as older TFLite models have them.
TensorId Weights(Case& test, DType dtype, const Shape& shape, int axis) {
  Quantization quantization{{0.003f}, {151}};
  if (dtype == DType::kInt8) {
    quantization = {{}, std::vector<int32_t>(shape[axis]), shape[axis] > 1 ? axis : 0};
    for (int64_t channel = 0; channel < shape[axis]; ++channel)
      quantization.scales.push_back(0.001f * float(1 + channel % 5));
  }
  return test.Quantized(test.Constant(test.Integers(dtype, shape)), quantization);
}

TEST(IntegerProduct, EveryTileIsExact) {
  for (const int64_t columns : {1, 4, 7, 8, 9, 15, 16, 17, 32, 33, 48, 49, 64, 65}) {
    for (const DType dtype : kByteTypes) {
      Case test;
      std::vector<TensorId> outputs;
      for (const int64_t rows : {1, 2, 3, 4, 5, 6, 7, 8, 9, 13}) {
        const int64_t depth = 1 + (3 * rows + columns) % 17;
        const DType other = kByteTypes[rows % 2];
        outputs.push_back(test.Add(
            IntegerMatMul{},
            {test.Input(test.Integers(dtype, {rows, depth})), test.Constant(test.Integers(other, {depth, columns})),
             test.Input(test.Integers(dtype, {})), test.Constant(test.Integers(other, {columns}))}));
        outputs.push_back(test.Add(
            MatMul{}, {Activations(test, dtype, {rows, depth}), Weights(test, DType::kInt8, {depth, columns}, 1)},
            dtype, 0.03f, Middle(dtype) + 5));
      }
      test.Check(outputs, "matmul int8");
    }
  }
}

TEST(IntegerProduct, NeverSaturates) {
  constexpr int64_t kDepth = 4096;
  for (const int8_t weight : {-128, 127}) {
    Case test;
    const TensorId weights = test.Constant(Array::Of({kDepth, 20}, std::vector<int8_t>(kDepth * 20, weight)));
    test.Check({test.Add(IntegerMatMul{},
                         {test.Input(Array::Of({3, kDepth}, std::vector<uint8_t>(3 * kDepth, 255))), weights}),
                test.Add(IntegerMatMul{},
                         {test.Input(Array::Of({3, kDepth}, std::vector<int8_t>(3 * kDepth, -128))), weights})},
               "matmul int8");
  }
}

TEST(IntegerConv, EveryKindOfConvolution) {
  for (const Window& window : {Square(1), Square(3, 1, 1), Square(3, 2), Square(5, 2, 2), Square(3, 1, 2, 2)}) {
    for (const DType dtype : kByteTypes) {
      Case test;
      const int64_t kernel = window.kernel[0];
      const TensorId x = Activations(test, dtype, {2, 11, 19, 18});
      const auto add = [&](const Op& op, const Shape& weights, int axis, int64_t outputs) {
        return test.Add(op, {x, Weights(test, dtype, weights, axis), test.Weights({outputs})}, dtype, 0.1f,
                        Middle(dtype) - 9);
      };
      const Function hard_swish{FunctionKind::kHardSwish};
      test.Check({add(Conv{window, 1, Function::Clamp(0, 6)}, {21, 18, kernel, kernel}, 0, 21),
                  add(Conv{window, 6, hard_swish}, {12, 3, kernel, kernel}, 0, 12),
                  add(Conv{window, 18, Function::Relu()}, {18, 1, kernel, kernel}, 0, 18),
                  add(Conv{window, 18, hard_swish}, {18, 1, kernel, kernel}, 0, 18),
                  add(ConvTranspose{window, 2}, {18, 5, kernel, kernel}, 1, 10),
                  test.Add(Conv{window}, {x, Weights(test, dtype, {5, 18, kernel, kernel}, 0)}),
                  test.Add(IntegerConv{window},
                           {test.Input(test.Integers(dtype, {1, 7, 7, 3})),
                            test.Constant(test.Integers(dtype, {4, 3, kernel, kernel})),
                            test.Input(test.Integers(dtype, {})), test.Constant(test.Integers(dtype, {4}))})},
                 "int8");
    }
  }
}

/// The harness finds the same bytes as on the instruction sets that have no such kernel.
class IntegerWinograd : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    const auto has_it = [](const Kernels& kernels) { return kernels.integer.winograd != nullptr; };
    if (std::ranges::none_of(RunnableKernels(), has_it)) GTEST_SKIP() << "only AVX2 has it";
  }

  static void Check(Case& test, std::vector<TensorId> outputs, const char* split, bool expected = true) {
    test.methods = fmt::format("winograd{} {}", GetParam(), split);
    test.Check(std::move(outputs), "int8");
    const bool ran = test.every_sets_layers.find(fmt::format("winograd {0}x{0} int8", GetParam())) != std::string::npos;
    EXPECT_EQ(ran, expected) << test.every_sets_layers;
  }
};

TEST_P(IntegerWinograd, GivesTheBytesOfThePlainAlgorithm) {
  for (const auto& [inputs, outputs] : {std::pair{1, 7}, {15, 33}, {16, 16}, {35, 9}, {66, 41}}) {
    for (const DType dtype : kByteTypes) {
      Case test;
      const TensorId x = Activations(test, dtype, {2, 9, 14, inputs});
      const auto add = [&, shape = Shape{outputs, inputs, 3, 3}](int64_t pad, Function activation) {
        return test.Add(Conv{Square(3, 1, pad), 1, activation},
                        {x, Weights(test, DType::kInt8, shape, 0), test.Weights({shape[0]})}, dtype, 0.1f,
                        Middle(dtype) - 9);
      };
      Check(test, {add(0, {}), add(1, Function::Clamp(0, 6)), add(2, {FunctionKind::kHardSwish})},
            dtype == DType::kInt8 ? "by-lines" : "by-panels");
    }
  }
}

TEST_P(IntegerWinograd, StackedOrNestedWithAnUnknownHeight) {
  for (const bool nested : {false, true}) {
    Case test;
    test.cache_bytes = 96 << 10;
    const auto convolve = [&](TensorId x, int64_t inputs, int64_t outputs, int64_t kernel) {
      const Shape shape{outputs, inputs, kernel, kernel};
      const TensorId weights = test.Quantized(test.Constant(test.Integers(DType::kInt8, shape)), {{1.f / 4096}, {0}});
      return test.Add(Conv{Square(kernel, 1, kernel / 2)}, {x, weights}, DType::kUint8, 1, 127);
    };
    const TensorId x = test.Quantized(test.Input(test.Integers(DType::kUint8, {1, 150, 7, 4}), {1}), {{1}, {120}});
    const TensorId wide = convolve(x, 4, 64, 3);
    if (nested) {
      const TensorId both = test.Add(Concat{3}, {wide, convolve(wide, 64, 64, 3)}, DType::kUint8, 1, 127);
      Check(test, {convolve(both, 128, 3, 1)}, "unstacked");
    } else {
      Check(test, {convolve(wide, 64, 5, 3)}, "");
      EXPECT_NE(test.every_sets_layers.find("int8 + conv 3x3 winograd"), std::string::npos) << test.every_sets_layers;
    }
  }
}

/// Among the pictures are those that make each transformed input, and the sums, as large as they can be.
TEST_P(IntegerWinograd, NeverOverflows) {
  constexpr int64_t kMost = IntegerWinogradKernel::kMostInputs;
  constexpr uint8_t kSigns[] = {0b111111, 0b010011, 0b010000, 0b010110, 0b011000, 0b010010, 0b100110, 0b010101};
  for (const int64_t inputs : {kMost, kMost + 1}) {
    std::vector<uint8_t> pixels;
    for (const uint8_t signs : kSigns) {
      for (int pixel = 0; pixel < 36; ++pixel) {
        pixels.insert(pixels.end(), inputs, (signs >> pixel / 6 & 1) == (signs >> pixel % 6 & 1) ? 255 : 0);
      }
    }
    Case test;
    const TensorId x = test.Quantized(test.Input(Array::Of({std::ssize(kSigns), 6, 6, inputs}, pixels)), {{1}, {0}});
    const TensorId weights =
        test.Quantized(test.Constant(Array::Of({1, inputs, 3, 3}, std::vector<int8_t>(9 * inputs, -128))), {{1}, {0}});
    Check(test, {test.Add(Conv{Square(3)}, {x, weights}, DType::kUint8, 2.2e6f, 255)}, "", inputs == kMost);
  }
}

INSTANTIATE_TEST_SUITE_P(Outputs, IntegerWinograd, testing::Values(2, 4));

TEST(IntegerConv, EachGroupTakesItsOwnPartOfAQuantizedBias) {
  Case test;
  Quantization by_channel{{0.01f, 0.02f, 0.03f, 0.04f, 0.05f, 0.06f}, std::vector<int32_t>(6)};
  Array steps = Array::Of({6}, std::vector<int32_t>{90, -80, 70, -60, 50, -40});
  const TensorId bias = test.Quantized(test.Constant(std::move(steps)), by_channel);
  const TensorId x = Activations(test, DType::kInt8, {1, 4, 5, 9});
  test.Check(
      {test.Add(Conv{Square(1), 3}, {x, Weights(test, DType::kInt8, {6, 3, 1, 1}, 0), bias}, DType::kInt8, 0.1f, 0)},
      "int8");
}

TEST(Quantized, LayersBetweenConvolutions) {
  for (const int64_t channels : {1, 15, 16, 65, 130}) {
    for (const DType dtype : kByteTypes) {
      Case test;
      const TensorId x = Activations(test, dtype, {2, 5, 6, channels});
      const auto add = [&](const Op& op, std::vector<TensorId> inputs) {
        return test.Add(op, std::move(inputs), dtype, 0.031f, Middle(dtype) + 3);
      };
      const TensorId gate = test.Add(Unary{{FunctionKind::kSigmoid}}, {x}, dtype, 1.f / 256, Middle(dtype) - 128);
      test.Check(
          {add(Binary{BinaryKind::kMul}, {x, gate}),
           add(Binary{BinaryKind::kAdd, Function::Relu()}, {x, Activations(test, dtype, {2, 5, 6, channels}, 0.013f)}),
           add(Binary{BinaryKind::kMul}, {x, Activations(test, dtype, {2, 1, 1, channels}, 0.004f)}),
           add(Pool{PoolKind::kAverage, Square(3, 2, 1)}, {x}),
           test.Add(Pool{PoolKind::kMax, Square(2)}, {x}, dtype, 0.02f, Middle(dtype) - 37),
           add(Reduce{ReduceKind::kMean}, {x, test.Vector({1, 2})}),
           add(Resize{{1, 2}, Interpolation::kLinear}, {x, test.Vector({9, 13})}), test.Add(Concat{3}, {x, x})},
          "table");
    }
  }
}

TEST(Quantized, ConversionsRoundTiesToEvenAndSaturate) {
  for (const DType dtype : {DType::kInt8, DType::kUint8, DType::kInt16, DType::kUint16}) {
    Case test;
    std::vector<float> values = {1e9f, -1e9f, INFINITY, -INFINITY};
    for (int half = -40; half < 41; ++half) values.push_back(float(half) / 4);
    const TensorId stored = test.Add(Quantize{}, {test.Input(Array::Of({std::ssize(values)}, values))}, dtype, 0.5f, 3);
    test.Check({test.Add(Cast{}, {stored}), test.Add(Softmax{}, {stored})}, "quantized", 1e-6);
  }
}

}  // namespace
}  // namespace triga::cpu
