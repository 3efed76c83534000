#include <gtest/gtest.h>

#include <cmath>

#include "drivers/cpu/harness.h"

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
