#include <gtest/gtest.h>

#include <cmath>

#include "drivers/cpu/harness.h"

namespace triga::cpu {
namespace {

/// One less than, equal to and one more than the vectors and panels of each instruction set.
constexpr int64_t kEdges[] = {1, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 23, 24, 25, 31, 32, 33, 47, 48, 49, 63, 64, 65, 130};
constexpr Function kSilu{FunctionKind::kSilu};

TEST(MatMul, EveryTile) {
  for (const int64_t columns : kEdges) {
    Case test;
    std::vector<TensorId> outputs;
    for (const int64_t rows : {1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 17}) {
      const int64_t depth = 1 + (rows + columns) % 9;
      outputs.push_back(test.Add(MatMul{.activation = Function::Clamp(-1, 0.5)},
                                 {test.Input({rows, depth}), test.Weights({depth, columns}), test.Weights({columns})}));
    }
    test.Check(outputs, "matmul");
  }
}

TEST(MatMul, DepthInSeveralBlocksWithAResidual) {
  Case test;
  const TensorId sums = test.Add(MatMul{.transpose_b = true}, {test.Input({2, 5, 5000}), test.Weights({70, 5000})});
  const TensorId residual = test.Add(Unary{kSilu}, {test.Input({2, 5, 70})});
  const TensorId total = test.Add(Binary{BinaryKind::kAdd, Function::Relu()}, {residual, sums});
  test.Check({test.Add(Softmax{}, {total})}, "matmul;softmax", 1e-4);
}

TEST(MatMul, ResidualThatTurnsOutToBroadcast) {
  Case test;
  const TensorId sums = test.Add(MatMul{}, {test.Input({1, 6}, 1, {0}), test.Weights({6, 9})});
  test.Check({test.Add(Binary{}, {sums, test.Input({4, 9}, 1, {0})})}, "matmul");
}

TEST(MatMul, RunTimeOperandsThroughTransposes) {
  for (const int64_t size : {1, 5, 17, 70}) {
    Case test;
    const TensorId a = test.Add(Transpose{{0, 2, 1, 3}}, {test.Input({2, 9, 3, size})});
    const TensorId b = test.Add(Transpose{{1, 2, 0}}, {test.Input({size + 2, 3, size})});
    test.Check(
        {test.Add(MatMul{.activation = kSilu}, {a, b, test.Input({size + 2})}),
         test.Add(MatMul{true, true}, {test.Input({size, 7}), test.Input({4, 1, 3, size})}),
         test.Add(MatMul{}, {test.Input({size}), test.Input({2, size, 5})}),
         test.Add(MatMul{}, {a, test.Input({size})}), test.Add(MatMul{}, {test.Input({size, 0}), test.Input({0, 3})})},
        "batched matmul");
  }
}

TEST(Conv, StridesPadsDilationsAndGroups) {
  const Window windows[] = {Square(1), Square(1, 2),       Square(1, 1, 1), Square(3, 2, 1),
                            Square(2), Square(3, 1, 2, 2), Square(7, 2, 3), {{1, 5}, {2, 1}, {1, 1}, {0, 6}, {3, 0}}};
  for (const Window& window : windows) {
    for (const int64_t groups : {1, 3}) {
      Case test;
      const TensorId weights = test.Weights({groups * 18, 2, window.kernel[0], window.kernel[1]});
      test.Check({test.Add(Conv{window, groups, kSilu},
                           {test.Input({2, 19, 13, groups * 2}), weights, test.Weights({groups * 18})})},
                 "conv");
    }
  }
}

TEST(Conv, OneAxis) {
  Case test;
  const Window window{{5}, {2}, {1}, {2}, {1}};
  test.Check({test.Add(Conv{window}, {test.Input({2, 301, 3}), test.Weights({20, 3, 5})}),
              test.Add(Conv{window, 9}, {test.Input({2, 41, 9}), test.Weights({9, 1, 5})}),
              test.Add(ConvTranspose{window}, {test.Input({2, 11, 3}), test.Weights({3, 5, 5})})},
             "conv 5");
}

TEST(Conv, WinogradWithEachEnding) {
  struct Layer {
    Shape input;
    int64_t outputs, pad;
    const char* kernel;
  };
  const Layer layers[] = {{{2, 23, 18, 33}, 49, 1, "winograd 4x4"},
                          {{1, 18, 27, 48}, 65, 0, "winograd 4x4"},
                          {{1, 13, 14, 150}, 190, 1, "winograd"},  // Which tile depends on the vector width.
                          {{4, 5, 6, 150}, 190, 1, "winograd 2x2"}};
  for (const auto& [input, outputs, pad, kernel] : layers) {
    Case test;
    const TensorId x = test.Input(input);
    const TensorId weights = test.Weights({outputs, input.back(), 3, 3}, 0.1);
    const TensorId first =
        test.Add(Conv{Square(3, 1, pad), 1, Function::Relu()}, {x, weights, test.Weights({outputs})});
    const TensorId early =
        test.Add(Binary{BinaryKind::kAdd, kSilu}, {test.Add(Conv{Square(3, 1, pad)}, {x, weights}), first});
    test.Check({test.Add(Binary{}, {early, test.Add(Conv{Square(3, 1, pad), 1, kSilu}, {x, weights})})}, kernel);
  }
}

TEST(Conv, WinogradThatWidensOrNarrowsInPlace) {
  for (const char* methods :
       {"winograd2 by-panels", "winograd4 by-panels", "winograd2 by-lines", "winograd4 by-lines"}) {
    for (const auto& [inputs, outputs] : {std::pair{5, 131}, {131, 5}}) {
      Case test;
      test.methods = methods;
      const TensorId weights = test.Weights({outputs, inputs, 3, 3}, 0.1);
      test.Check({test.Add(Conv{Square(3, 1, 1)}, {test.Input({2, 9, 14, inputs}), weights})}, "winograd");
    }
  }
}

TEST(Conv, Depthwise) {
  const Window windows[] = {Square(3, 1, 1), Square(3, 2, 1),    Square(5, 1, 2), Square(5, 2),
                            Square(7, 1, 3), Square(3, 1, 4, 2), Square(4, 3, 2)};
  for (const Window& window : windows) {
    Case test;
    std::vector<TensorId> outputs;
    for (const auto& [width, channels] : {std::pair{5, 3}, {8, 16}, {9, 17}, {17, 8}, {38, 35}}) {
      const TensorId weights = test.Weights({channels, 1, window.kernel[0], window.kernel[1]});
      outputs.push_back(test.Add(Conv{window, channels, width % 2 ? kSilu : Function::Relu()},
                                 {test.Input({2, 6, width, channels}), weights, test.Weights({channels})}));
    }
    test.Check(outputs, "depthwise");
  }
}

TEST(Conv, Transposed) {
  const Window windows[] = {Square(2, 2),
                            Square(3, 2, 1),
                            Square(4, 2, 1),
                            Square(1, 3),
                            Square(3, 2, 0, 2),
                            Square(3, 1, 1),
                            {{3, 2}, {3, 1}, {2, 1}, {4, -1}, {-2, 0}}};
  for (const Window& window : windows) {
    Case test;
    const TensorId weights = test.Weights({6, 9, window.kernel[0], window.kernel[1]});
    test.Check(
        {test.Add(ConvTranspose{window, 2, Function::Relu()}, {test.Input({2, 5, 4, 6}), weights, test.Weights({18})}),
         test.Add(ConvTranspose{window, 1, kSilu}, {test.Input({1, 3, 1, 6}), weights})},
        "transposed");
  }
}

TEST(Elementwise, EveryFunctionOnEachScale) {
  for (uint8_t kind = 0; kind < static_cast<uint8_t>(FunctionKind::kNot); ++kind) {
    SCOPED_TRACE(ToString(FunctionKind{kind}));
    Case test;
    const Unary unary{{FunctionKind{kind}, 0.2f, 0.6f}};
    std::vector<TensorId> outputs;
    for (const float range : {1e-4f, 0.5f, 4.f, 60.f}) outputs.push_back(test.Add(unary, {test.Input({83}, range)}));
    outputs.push_back(test.Add(unary, {test.Input(Array::Of<float>({5}, {NAN, 0, -200, 200, INFINITY}))}));
    test.Check(outputs, "element-wise", 2e-6);
  }
}

TEST(Elementwise, GeluIsZeroFarBelowZero) {
  Case test;
  const TensorId x = test.Input(Array::Of<float>({3}, {-20, -100, -1e30f}));
  test.Check({test.Add(Unary{{FunctionKind::kGelu}}, {x})}, "element-wise", 0);
}

TEST(Elementwise, ChainsThatBroadcast) {
  using enum BinaryKind;
  const Shape others[] = {{}, {19}, {7, 1}, {3, 1, 1, 19}, {70, 7, 19}, {3, 70, 1, 1}};
  for (const BinaryKind kind : {kAdd, kSub, kMul, kDiv, kMin, kMax, kPRelu}) {
    for (const Shape& other : others) {
      Case test;
      const TensorId small = test.Input(other);
      const TensorId first = test.Add(Binary{kind, kSilu}, {test.Input({3, 70, 7, 19}), small});
      test.Check({test.Add(Binary{kind}, {small, test.Add(Unary{{FunctionKind::kSigmoid}}, {first})})}, "element-wise",
                 1e-4);
    }
  }
}

TEST(Pool, WindowsAtEveryBorder) {
  Window overhanging = Square(3, 2, 1);
  overhanging.ceil_mode = true;
  for (const PoolKind kind : {PoolKind::kMax, PoolKind::kAverage, PoolKind::kPaddedAverage}) {
    Case test;
    std::vector<TensorId> outputs;
    for (const Window& window : {Square(2, 2), Square(3, 1, 1, 2), overhanging}) {
      for (const int64_t channels : {1, 17, 67})
        outputs.push_back(test.Add(Pool{kind, window}, {test.Input({2, 8, 7, channels})}));
    }
    test.Check(outputs, "pool");
  }
}

TEST(AlongAxes, ReductionsSoftmaxAndNorms) {
  for (const int64_t size : kEdges) {
    Case test;
    const TensorId x = test.Input({2, 3, 5, size}, 20);
    std::vector<TensorId> outputs;
    for (const ReduceKind kind : {ReduceKind::kSum, ReduceKind::kMean, ReduceKind::kMax, ReduceKind::kMin}) {
      for (const Ints& axes : {Ints{3}, Ints{1, 2}}) outputs.push_back(test.Add(Reduce{kind}, {x, test.Vector(axes)}));
    }
    for (const bool flag : {false, true}) {
      for (const int64_t axis : {1, -1}) outputs.push_back(test.Add(Softmax{axis, flag}, {x}));
      for (const Ints& axes : {Ints{-1}, Ints{1, 2}, Ints{2, 3}}) {
        outputs.push_back(test.Add(Normalize{axes, 1e-3, flag}, {x, test.Weights({size}), test.Weights({size})}));
      }
    }
    test.Check(outputs, "normalize");
  }
}

TEST(Resize, EachInterpolationInBothLayouts) {
  for (const Interpolation interpolation : {Interpolation::kNearest, Interpolation::kLinear, Interpolation::kCubic}) {
    Case test;
    const TensorId x = test.Input({2, 5, 6, 19});
    std::vector<TensorId> outputs;
    for (const Ints& axes : {Ints{1, 2}, Ints{3, 2}}) {
      for (const Ints& sizes : {Ints{10, 12}, Ints{3, 6}, Ints{5, 4}}) {
        outputs.push_back(test.Add(Resize{axes, interpolation}, {x, test.Vector(sizes)}));
      }
    }
    test.Check(outputs, "resize");
  }
}

TEST(Attention, HeadsReadAndWrittenThroughTransposes) {
  const Transpose swap{{0, 2, 1, 3}};
  for (const auto& [queries, keys] : {std::pair{1, 33}, {50, 50}, {7, 130}}) {
    Case test;
    const TensorId q = test.Add(swap, {test.Input({2, queries, 4, 17})});
    const TensorId both = test.Add(Transpose{{2, 0, 3, 1, 4}}, {test.Input({2, keys, 2, 2, 17})});
    const auto part = [&](int64_t index) {
      return test.Add(Gather{}, {both, test.Constant(Array::Of<int64_t>({}, {index}))});
    };
    std::vector<float> mask(2 * keys, -INFINITY);
    std::fill_n(mask.begin(), keys / 2, 0.5f);
    const TensorId masked =
        test.Add(Attention{0.3}, {q, part(0), part(1), test.Input(Array::Of({2, 1, 1, keys}, mask))});
    test.Check({test.Add(swap, {masked}), test.Add(Attention{}, {q, part(1), part(0), test.Input({queries, 1})})},
               "attention;attention;");
  }
}

TEST(Recurrent, LstmAndGruBothWays) {
  for (const int64_t size : {3, 16, 21}) {
    for (const bool reverse : {false, true}) {
      Case test;
      const TensorId state = test.Input({3, size});
      std::vector<TensorId> outputs =
          test.Add(Recurrent{Cell::kLstm, reverse},
                   {test.Input({5, 3, 4 * size}), test.Weights({4 * size, size}), kNone, state}, 3);
      const std::vector<TensorId> gru = test.Add(
          Recurrent{Cell::kGru, reverse, true},
          {test.Input({5, 3, 3 * size}), test.Weights({3 * size, size}), state, kNone, kNone, test.Weights({size})}, 2);
      outputs.insert(outputs.end(), gru.begin(), gru.end());
      test.Check(outputs, "lstm;gru");
    }
  }
}

TEST(Movement, TransposesSlicesAndConcatenation) {
  for (const int64_t size : kEdges) {
    for (const DType dtype : {DType::kInt32, DType::kUint8}) {
      Case test;
      const TensorId x = test.Input(test.Integers(dtype, {2, 3, size, 18}));
      const TensorId last = test.Add(Transpose{{0, 2, 3, 1}}, {x});
      const TensorId reversed =
          test.Add(Slice{}, {last, test.Vector({-2}), test.Vector({0}), test.Vector({2}), test.Vector({-3})});
      test.Check(
          {last, test.Add(Transpose{{0, 1, 3, 2}}, {x}), test.Add(Concat{2}, {reversed, last}),
           test.Add(Expand{}, {reversed, test.Vector({2, 1, 1, 1, 1})}), test.Add(Reshape{}, {x, test.Vector({-1})})},
          "concat");
    }
  }
}

}  // namespace
}  // namespace triga::cpu
