#include "analysis/conform/cases.h"
#include "ir/ops/all.h"

namespace triga::conform {
namespace {

Window Sliding(const Ints& kernel, int64_t stride, int64_t pad, int64_t dilation = 1) {
  const size_t rank = kernel.size();
  return {kernel, Ints(rank, stride), Ints(rank, dilation), Ints(rank, pad), Ints(rank, pad)};
}

Window Same(const Ints& kernel, int64_t stride, Padding padding) {
  Window window = Sliding(kernel, stride, 0);
  window.padding = padding;
  return window;
}

const Window kUneven = {{3, 2}, {2, 1}, {1, 2}, {0, 2}, {1, 0}};

TensorId Convolve(CaseBuilder& c, const Conv& conv, TensorId x, int64_t channels, int64_t outputs) {
  Shape shape = {outputs, channels / conv.groups};
  for (const int64_t length : conv.window.kernel) shape.push_back(length);
  const TensorId weights = c.Weights(shape);
  return c.Add(conv, {x, weights, c.Bias(outputs, x, weights)});
}

void AddConvolutions(CaseList& list) {
  const auto add = [&](std::string_view name, const Conv& conv, const Shape& x, int64_t outputs) {
    list.Add(fmt::format("Conv {}", name), kReals,
             [&](CaseBuilder& c) { Convolve(c, conv, c.Input(x), x.back(), outputs); });
  };
  add("1x1", {Sliding({1, 1}, 1, 0)}, {2, 5, 7, 19}, 35);
  add("1x1, stride 2", {Sliding({1, 1}, 2, 0)}, {1, 7, 8, 16}, 8);
  add("3x3", {Sliding({3, 3}, 1, 1)}, {1, 14, 13, 32}, 32);
  add("3x3 with ReLU", {Sliding({3, 3}, 1, 0), 1, Function::Relu()}, {2, 6, 7, 5}, 7);
  add("3x3 with ReLU6", {Sliding({3, 3}, 2, 1), 1, Function::Clamp(0, 6)}, {1, 9, 10, 24}, 9);
  add("3x3 with HardSwish", {Sliding({3, 3}, 1, 1), 1, {FunctionKind::kHardSwish}}, {1, 5, 5, 8}, 8);
  add("7x7 on a picture", {Sliding({7, 7}, 2, 3)}, {1, 18, 17, 3}, 16);
  add("dilated", {Sliding({3, 3}, 1, 2, 2)}, {1, 8, 9, 6}, 5);
  add("uneven in every way", {kUneven}, {1, 8, 7, 4}, 6);
  add("SameUpper", {Same({3, 3}, 2, Padding::kSameUpper)}, {1, 8, 7, 4}, 4);
  add("SameLower", {Same({2, 2}, 1, Padding::kSameLower)}, {1, 5, 6, 4}, 4);
  add("grouped", {Sliding({3, 3}, 1, 1), 3}, {1, 6, 6, 12}, 15);
  add("depthwise 3x3", {Sliding({3, 3}, 1, 1), 21}, {2, 9, 8, 21}, 21);
  add("depthwise 5x5, stride 2", {Sliding({5, 5}, 2, 2), 16}, {1, 11, 10, 16}, 16);
  add("depthwise, multiplier 2", {Sliding({3, 3}, 1, 0), 5}, {1, 6, 6, 5}, 10);
  add("1-D", {Sliding({5}, 2, 2)}, {2, 21, 6}, 9);
  add("3-D", {Sliding({2, 3, 3}, 1, 1)}, {1, 4, 5, 5, 3}, 4);
  add("of any size", {Sliding({3, 3}, 2, 1)}, {1, kUnknown, kUnknown, 4}, 8);
  list.Add("Conv with weights as an input", kFloats,
           [](CaseBuilder& c) { c.Add(Conv{Sliding({3, 3}, 1, 1)}, {c.Input({1, 5, 5, 4}), c.Input({6, 4, 3, 3})}); });

  const auto transposed = [&](std::string_view name, const ConvTranspose& conv) {
    list.Add(fmt::format("ConvTranspose {}", name), kFloats, [&](CaseBuilder& c) {
      const Shape weights = {6, 8 / conv.groups, conv.window.kernel[0], conv.window.kernel[1]};
      c.Add(conv, {c.Input({1, 4, 5, 6}), c.Weights(weights), c.Constant({8})});
    });
  };
  transposed("2x2, stride 2", {Sliding({2, 2}, 2, 0)});
  transposed("4x4, stride 2, with ReLU", {Sliding({4, 4}, 2, 1), 1, Function::Relu()});
  transposed("grouped and uneven", {kUneven, 2});
  transposed("SameUpper", {Same({3, 3}, 2, Padding::kSameUpper)});
}

void AddPools(CaseList& list) {
  Window overhanging = Sliding({3, 3}, 2, 1);
  overhanging.ceil_mode = true;
  for (const PoolKind kind : {PoolKind::kMax, PoolKind::kAverage, PoolKind::kPaddedAverage}) {
    const auto add = [&](std::string_view name, const Window& window, const Shape& x) {
      list.Add(fmt::format("Pool {} {}", kind, name), kReals,
               [&](CaseBuilder& c) { c.Add(Pool{kind, window}, {c.Input(x)}); });
    };
    add("2x2", Sliding({2, 2}, 2, 0), {2, 8, 7, 19});
    add("3x3, padded", Sliding({3, 3}, 2, 1), {1, 9, 8, 16});
    add("in ceil mode", overhanging, {1, 6, 8, 5});
    add("SameUpper", Same({3, 3}, 2, Padding::kSameUpper), {1, 6, 7, 4});
    add("1-D, dilated", Sliding({3}, 1, 1, 2), {1, 11, 6});
  }
  list.Add("Pool Max with indices", kFloat32,
           [](CaseBuilder& c) { c.Add(Pool{.window = Sliding({2, 2}, 2, 0)}, {c.Input({1, 4, 6, 3})}, 2); });
}

void AddProducts(CaseList& list) {
  const auto dense = [&](std::string_view name, const MatMul& matmul, const Shape& a, int64_t columns) {
    list.Add(fmt::format("MatMul {}", name), kReals, [&](CaseBuilder& c) {
      const TensorId x = c.Input(a);
      const TensorId weights =
          matmul.transpose_b ? c.Weights({columns, a.back()}, 0) : c.Weights({a.back(), columns}, 1);
      c.Add(matmul, {x, weights, c.Bias(columns, x, weights)});
    });
  };
  dense("of one row", {}, {1, 70}, 37);
  dense("of many rows", {}, {2, 19, 33}, 50);
  dense("with transposed weights and ReLU", {.transpose_b = true, .activation = Function::Relu()}, {7, 40}, 17);
  dense("with GELU", {.activation = {FunctionKind::kGelu}}, {5, 16}, 24);
  dense("of any number of rows", {}, {kUnknown, 24}, 10);

  const auto general = [&](std::string_view name, const MatMul& matmul, const Shape& a, const Shape& b) {
    list.Add(fmt::format("MatMul {}", name), kReals, [&](CaseBuilder& c) { c.Add(matmul, {c.Input(a), c.Input(b)}); });
  };
  general("of batches", {}, {2, 3, 9, 17}, {2, 3, 17, 11});
  general("of broadcast batches", {}, {2, 1, 5, 6}, {3, 6, 7});
  general("with both transposed", {true, true}, {2, 9, 5}, {2, 6, 9});
  general("of a vector", {}, {13}, {2, 13, 4});

  constexpr Number kBytes[] = {{DType::kInt8}, {DType::kUint8}};
  const auto extreme = [](const CaseBuilder& c) {
    return c.number().dtype == DType::kInt8 ? Interval{-128, 127} : Interval{0, 255};
  };
  list.Add("IntegerMatMul", kBytes, [&](CaseBuilder& c) {
    c.Add(IntegerMatMul{},
          {c.Input({5, 70}, extreme(c)), c.Constant(DType::kInt8, {70, 19}, {-128, 127}), c.Input({}, {1, 9})});
  });
  list.Add("IntegerConv", kBytes, [&](CaseBuilder& c) {
    c.Add(
        IntegerConv{Sliding({3, 3}, 1, 1)},
        {c.Input({1, 5, 6, 8}, extreme(c)), c.Constant(DType::kInt8, {7, 8, 3, 3}, {-128, 127}), c.Input({}, {1, 9})});
  });
}

void AddSequenceLayers(CaseList& list) {
  list.Add("Attention", kFloats, [](CaseBuilder& c) {
    c.Add(Attention{0.25f}, {c.Input({2, 3, 9, 16}), c.Input({2, 3, 11, 16}), c.Input({2, 3, 11, 8})});
  });
  list.Add("Attention, grouped and masked, of any length", kFloats, [](CaseBuilder& c) {
    c.Add(Attention{0.5f}, {c.Input({1, 4, 3, 8}), c.Input({1, 2, kUnknown, 8}), c.Input({1, 2, kUnknown, 8}),
                            c.Input({1, 1, 3, kUnknown}, {-4, 0})});
  });
  for (const Cell cell : {Cell::kRnn, Cell::kGru, Cell::kLstm}) {
    for (const bool reverse : {false, true}) {
      list.Add(fmt::format("Recurrent {}{}", cell, reverse ? ", reversed" : ""), kFloats, [&](CaseBuilder& c) {
        const Recurrent layer{.cell = cell, .reverse = reverse, .reset_after_product = reverse && cell == Cell::kGru};
        const int64_t width = layer.gates() * 6;
        c.Add(layer, {c.Input({4, 2, width}), c.Weights({width, 6}), c.Input({2, 6}, {-1, 1})},
              cell == Cell::kLstm ? 3 : 2);
      });
    }
  }
}

void AddNormalizations(CaseList& list) {
  const auto softmax = [&](std::string_view name, Softmax op, const Shape& x, double reach) {
    list.Add(fmt::format("Softmax {}", name), kReals,
             [&](CaseBuilder& c) { c.Add(op, {c.Input(x, {-reach, reach})}); });
  };
  softmax("on the last axis", {}, {3, 37}, 4);
  softmax("on an inner axis", {1}, {2, 5, 9}, 4);
  softmax("logarithmic", {-1, true}, {4, 21}, 4);
  list.Add("Softmax of large values", kFloat32,
           [](CaseBuilder& c) { c.Add(Softmax{}, {c.Input({2, 20}, {100, 108})}); });

  const auto normalize = [&](std::string_view name, const Normalize& op, const Shape& x) {
    list.Add(fmt::format("Normalize {}", name), kFloats,
             [&](CaseBuilder& c) { c.Add(op, {c.Input(x, {-1, 3}), c.Constant({x.back()}), c.Constant({x.back()})}); });
  };
  normalize("a layer", {{2}}, {2, 5, 35});
  normalize("by root mean square", {.axes = {1}, .subtract_mean = false}, {3, 48});
  normalize("each instance", {{1, 2}}, {2, 5, 6, 7});
}

/// Regions of several nodes, where a driver fuses, reorders and reuses memory.
void AddNetworks(CaseList& list) {
  const Conv padded = {Sliding({3, 3}, 1, 1)};
  list.Add("Network with a residual block", kReals, [&](CaseBuilder& c) {
    const TensorId x = c.Input({1, 8, 8, 8});
    const TensorId inner = Convolve(c, {padded.window, 1, Function::Relu()}, x, 8, 8);
    const TensorId sum = c.Add(Binary{.activation = Function::Relu()}, {Convolve(c, padded, inner, 8, 8), x});
    c.Add(Pool{.window = Sliding({2, 2}, 2, 0)}, {sum});
  });
  list.Add("Network whose inner result is also an output", kReals, [&](CaseBuilder& c) {
    const TensorId inner = Convolve(c, padded, c.Input({1, 6, 6, 4}), 4, 8);
    c.Expose(inner);
    c.Add(Binary{}, {c.Add(Unary{Function::Relu()}, {inner}), inner});
  });
  list.Add("Network with squeeze and excitation", kFloats, [&](CaseBuilder& c) {
    const TensorId x = c.Input({2, 5, 5, 12});
    const TensorId mean = c.Add(Reduce{ReduceKind::kMean}, {x, c.Vector({1, 2})});
    c.Add(Binary{BinaryKind::kMul},
          {x, Convolve(c, {Sliding({1, 1}, 1, 0), 1, {FunctionKind::kSigmoid}}, mean, 12, 12)});
  });
  list.Add("Network from channels-first pictures to classes", kFloats, [&](CaseBuilder& c) {
    const TensorId x = c.Add(Transpose{{0, 2, 3, 1}}, {c.Input({kUnknown, 3, 4, 4})});
    const TensorId features = c.Add(Reshape{}, {Convolve(c, padded, x, 3, 4), c.Vector({-1, 64})});
    c.Add(Softmax{}, {c.Add(MatMul{}, {features, c.Constant({64, 10}, {-0.125, 0.125})})});
  });
}

}  // namespace

void AddLayerCases(CaseList& list) {
  AddConvolutions(list);
  AddPools(list);
  AddProducts(list);
  AddSequenceLayers(list);
  AddNormalizations(list);
  AddNetworks(list);
}

}  // namespace triga::conform
