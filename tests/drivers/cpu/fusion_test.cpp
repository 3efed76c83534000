#include <gtest/gtest.h>

#include "drivers/cpu/harness.h"

// What joins layers: stacks, and tensors nested in wider ones.
namespace triga::cpu {
namespace {

constexpr Function kSwish{FunctionKind::kSilu};

TensorId Convolve(Case& test, TensorId x, int64_t from, int64_t to, const Window& window = Square(1),
                  int64_t groups = 1, Function activation = kSwish) {
  const TensorId weights = test.Weights({to, from / groups, window.kernel[0], window.kernel[1]}, 0.3f);
  return test.Add(Conv{window, groups, activation}, {x, weights, test.Weights({to})});
}

TensorId Channels(Case& test, TensorId x, int64_t begin, int64_t end) {
  return test.Add(Slice{}, {x, test.Vector({begin}), test.Vector({end}), test.Vector({3})});
}

TEST(Stack, InvertedResidual) {
  for (const Window& window : {Square(3, 1, 1), Square(5, 1, 2), Square(3, 1, 2, 2)}) {
    Case test;
    test.cache_bytes = 128 << 10;
    const TensorId x = test.Input({2, 150, 9, 8});
    const TensorId expanded = Convolve(test, Convolve(test, x, 8, 40), 40, 40, window, 40);
    test.Check({test.Add(Binary{}, {x, Convolve(test, expanded, 40, 8, Square(1), 1, {})})}, " + conv 1x1");
  }
}

TEST(Stack, FromPlanesToPlanesThroughStridesPoolsAndWinograd) {
  Case test;
  test.cache_bytes = 256 << 10;
  TensorId x = test.Add(Transpose{{0, 2, 3, 1}}, {test.Input({1, 3, 1203, 21})});
  x = Convolve(test, x, 3, 24, Square(3, 2, 1));
  x = Convolve(test, x, 24, 32, Square(3, 1, 1));
  x = test.Add(Pool{PoolKind::kMax, Square(2, 1)}, {x});
  x = Convolve(test, x, 32, 33, Square(1, 2));
  test.Check({test.Add(Transpose{{0, 3, 1, 2}}, {x})}, "winograd 4x4 + pool");
}

TEST(Stack, TensorsThatAreAlsoReadOutsideIt) {
  Case test;
  test.cache_bytes = 64 << 10;
  const TensorId wide = Convolve(test, test.Input({1, 601, 11, 4}), 4, 20);
  const TensorId blurred = Convolve(test, wide, 20, 20, Square(3, 1, 1), 20);
  const TensorId gate = test.Add(Reduce{ReduceKind::kMean}, {blurred, test.Vector({1, 2})});
  const TensorId gated = test.Add(Binary{BinaryKind::kMul}, {blurred, gate});
  const TensorId sum = test.Add(Binary{}, {wide, Convolve(test, gated, 20, 20, Square(1), 1, {})});
  test.Check({Convolve(test, sum, 20, 20), test.Add(Softmax{}, {sum})},
             "depthwise conv 3x3 + pool;reduce;element-wise + conv 1x1");
}

TEST(Stack, NotOfSmallImagesWithLargeWeights) {
  Case test;
  test.cache_bytes = 64 << 10;
  const TensorId wide = Convolve(test, test.Input({8, 5, 5, 200}), 200, 200);
  test.Check({Convolve(test, wide, 200, 200)}, "conv 1x1;conv 1x1;");
}

TEST(Stack, OfTwoLayersWhoseLinesOutgrowTheCache) {
  Case test;
  test.cache_bytes = 1 << 10;
  const TensorId wide = Convolve(test, test.Input({1, 100, 50, 2}), 2, 8);
  test.Check({test.Add(Transpose{{0, 3, 1, 2}}, {wide})}, "conv 1x1 + copy");
}

/// Two to five convolutions, pools and residual sums, with windows that are neither square nor evenly padded.
TensorId RandomChain(Case& test, std::mt19937& random) {
  const auto between = [&](int64_t least, int64_t most) { return least + int64_t(random() % (most - least + 1)); };
  Shape shape{between(1, 2), between(100, 200), between(5, 12), between(1, 20)};
  TensorId x = test.Input(shape);
  for (int64_t layers = between(2, 5); layers > 0; --layers) {
    const int64_t kind = between(0, 4);
    if (kind == 0) {
      x = test.Add(Binary{}, {x, Convolve(test, x, shape[3], shape[3], Square(3, 1, 1))});
      continue;
    }
    Window window = Square(1);
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t length = shape[1 + axis];
      const int64_t kernel = window.kernel[axis] = between(1, std::min<int64_t>(5, length));
      window.strides[axis] = between(0, 2) == 0 ? between(2, 3) : 1;
      window.dilations[axis] = kind > 1 && 2 * kernel < length ? between(1, 2) : 1;
      window.pads_before[axis] = between(0, kind == 1 ? kernel - 1 : kernel);
      window.pads_after[axis] = between(0, kind == 1 ? kernel - 1 : kernel);
      shape[1 + axis] = window.Along(axis, length).output;
    }
    if (kind == 1) {
      x = test.Add(Pool{between(0, 1) == 0 ? PoolKind::kMax : PoolKind::kAverage, window}, {x});
    } else if (kind == 2) {
      x = Convolve(test, x, shape[3], shape[3], window, shape[3]);
    } else {
      const int64_t channels = std::exchange(shape[3], between(1, 20));
      x = Convolve(test, x, channels, shape[3], window);
    }
  }
  return x;
}

TEST(Stack, RandomChains) {
  constexpr int kChains = 40;
  int stacked = 0;
  for (int seed = 0; seed < kChains; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Case test;
    test.cache_bytes = 8 << (10 + seed % 4);
    stacked += test.Check({RandomChain(test, random)}, "").find(" + ") != std::string::npos;
  }
  EXPECT_GT(stacked, kChains / 4);
}

TEST(Stack, IsCutBetweenResidualBlocks) {
  Case test;
  test.cache_bytes = 64 << 10;
  TensorId x = test.Input({1, 96, 128, 16});
  for (int block = 0; block < 2; ++block) {
    const TensorId blurred = Convolve(test, x, 16, 16, Square(3, 1, 1), 16);
    x = test.Add(Binary{}, {x, Convolve(test, blurred, 16, 16, Square(1), 1, {})});
  }
  test.Check({x}, "depthwise conv 3x3 + conv 1x1;depthwise conv 3x3 + conv 1x1;");
}

TEST(Stack, JoinsAgainWhatANeedlessCutParted) {
  Case test;
  test.cache_bytes = 64 << 10;
  TensorId x = test.Add(Transpose{{0, 2, 3, 1}}, {test.Input({1, 4, 96, 64})});
  for (const int64_t channels : {4, 8}) {
    const TensorId expanded = Convolve(test, Convolve(test, x, channels, 32), 32, 32, Square(3, 1, 1), 32);
    x = Convolve(test, expanded, 32, 8);
  }
  test.Check({x}, "copy + conv 1x1 + depthwise conv 3x3 + conv 1x1;conv 1x1 + ");
}

TEST(Stack, Quantized) {
  for (const int64_t stride : {1, 2}) {
    Case test;
    test.cache_bytes = 32 << 10;
    const auto convolve = [&](TensorId x, const Shape& shape, const Window& window, int64_t groups) {
      const TensorId weights = test.Quantized(test.Constant(test.Integers(DType::kInt8, shape)), {{1.f / 256}, {0}});
      return test.Add(Conv{window, groups}, {x, weights}, DType::kUint8, 1, 127);
    };
    TensorId x = test.Quantized(test.Input(test.Integers(DType::kUint8, {1, 203, 9, 4})), {{1}, {120}});
    x = convolve(x, {20, 4, 1, 1}, Square(1), 1);
    x = test.Add(Unary{{FunctionKind::kAbs}}, {x}, DType::kUint8, 1, 7);
    test.Check({convolve(x, {20, 1, 3, 3}, Square(3, stride, 1), 20)}, "table + depthwise");
  }
}

TEST(Stack, EachMethodOfTuningGivesTheSameResults) {
  const std::pair<const char*, const char*> layers_by_methods[] = {{"winograd4 direct narrow", "conv 3x3 + conv 1x1;"},
                                                                   {"winograd2 unstacked by-panels", "2x2;conv 1x1;"},
                                                                   {"winograd4 narrower unstacked by-lines", "4x4;"}};
  for (const auto& [methods, layers] : layers_by_methods) {
    Case test;
    test.cache_bytes = 256 << 10;
    test.methods = methods;
    test.Check({Convolve(test, Convolve(test, test.Input({1, 45, 10, 6}), 6, 70, Square(3, 1, 1)), 70, 66)}, layers);
  }
}

TEST(Nesting, SplitAndConcatAroundAResidual) {
  for (const int64_t cache_bytes : {16 << 10, 1 << 20}) {
    Case test;
    test.cache_bytes = cache_bytes;
    const TensorId both = Convolve(test, test.Input({2, 19, 14, 5}), 5, 42);
    const TensorId left = Channels(test, both, 0, 18);
    const TensorId right = Channels(test, both, -24, 42);
    const TensorId inner = Convolve(test, Convolve(test, right, 24, 24, Square(3, 1, 1), 24), 24, 24, Square(3, 1, 1));
    const TensorId sum = test.Add(Binary{}, {right, inner});
    const TensorId pooled = test.Add(Pool{PoolKind::kMax, Square(3, 1, 1)}, {sum});
    const TensorId all = test.Add(Concat{3}, {left, right, sum, pooled, sum});
    test.Check({Convolve(test, all, 114, 7), Convolve(test, left, 18, 4, Square(3, 2), 2),
                Convolve(test, pooled, 24, 40, Square(3))},
               "concat");
  }
}

TEST(Nesting, ConcatsThatGrow) {
  Case test;
  std::vector<TensorId> features = {test.Add(Unary{kSwish}, {test.Input({1, 6, 5, 17}, 1, {1})})};
  for (int64_t channels = 17; features.size() < 4; channels += 17) {
    const TensorId active = test.Add(Unary{Function::Relu()}, {test.Add(Concat{-1}, features)});
    features.push_back(test.Add(ConvTranspose{Square(3, 1, 1)}, {active, test.Weights({channels, 17, 3, 3})}));
  }
  const TensorId flat = test.Add(Reshape{}, {features[2], test.Vector({-1})});
  test.Check({test.Add(Concat{3}, features), test.Add(Transpose{{0, 3, 1, 2}}, {features[1]}), flat}, "concat");
}

}  // namespace
}  // namespace triga::cpu
