// Each kernel against the reference. Lengths lie on both sides of a vector, a tile and a panel.

#include <cstring>

#include "drivers/opencl/fixture.h"
#include "errors.h"
#include "ir/ops/all.h"

namespace triga::opencl {
namespace {

using enum DType;

Window Padded(const Ints& kernel, int64_t stride = 1, int64_t dilation = 1) {
  Window window = Window::Of(kernel);
  window.strides.assign(kernel.size(), stride);
  window.dilations.assign(kernel.size(), dilation);
  window.pads_before.assign(kernel.size(), 1);
  window.pads_after.back() = 1;
  return window;
}

class Kernels : public OpenClTest {
 protected:
  void AddConv(const Shape& x, int64_t outputs, const Conv& conv) {
    Shape weights{outputs, x.back() / conv.groups};
    for (const int64_t length : conv.window.kernel) weights.push_back(length);
    Output(Apply(conv, {Input(x), Constant(weights), Constant({outputs})}));
  }

  /// One of most kinds of launch.
  void AddSmallNetwork() {
    Expr x = Input({1, 3, 7, 6}).Transposed({0, 2, 3, 1});
    x = Apply(Conv{Padded({3, 3}), 1, Function::Relu()}, {x, Constant({8, 3, 3, 3}), Constant({8})});
    x = Apply(Conv{Padded({3, 3}), 8}, {x, Constant({8, 1, 3, 3})});
    x = Apply(Pool{PoolKind::kAverage, Padded({2, 2}, 2)}, {x});
    Output(Apply(Softmax{}, {Apply(MatMul{}, {x, Constant({8, 5})})}));
  }
};

TEST_F(Kernels, Convolutions) {
  AddConv({2, 5, 6, 3}, 35, {Padded({3, 3}, 2)});
  AddConv({1, 6, 5, 8}, 8, {Padded({3, 2}, 1, 2), 1, Function::Relu()});
  AddConv({1, 3, 3, 20}, 6, {Window::Of({1, 1})});
  AddConv({1, 4, 4, 12}, 9, {Padded({2, 2}), 3});
  AddConv({1, 4, 4, 3}, 6, {Padded({3, 3}), 3});
  AddConv({2, 9, 4}, 5, {Padded({3}, 2)});
  AddConv({1, 3, 4, 3, 2}, 3, {Padded({2, 3, 2})});
  for (const int64_t channels : {7, 36}) AddConv({2, 5, 4, channels}, channels, {Padded({3, 3}, 2), channels});
  const Expr transposed_weights = Input({3, 3, 4, 5}).Transposed({3, 2, 0, 1});
  Output(Apply(Conv{Padded({3, 3})}, {Input({1, 4, 4, 9}).Sliced(3, 1, 5), transposed_weights, Input({5})}));
  ExpectSameAsReference();
}

TEST_F(Kernels, TransposedConvolutions) {
  Output(Apply(ConvTranspose{Padded({3, 2}, 2), 2}, {Input({2, 3, 4, 4}), Constant({4, 3, 3, 2}), Constant({6})}));
  Output(Apply(ConvTranspose{Padded({3, 3}, 1, 2)}, {Input({1, 3, 3, 5}), Constant({5, 2, 3, 3})}));
  Output(Apply(ConvTranspose{Padded({3, 3}), 5}, {Input({1, 3, 3, 5}), Constant({5, 1, 3, 3})}));
  ExpectSameAsReference();
}

TEST_F(Kernels, MatrixProducts) {
  Output(Apply(MatMul{}, {Input({2, 5, 9}), Constant({9, 33}), Constant({33})}));
  Output(Apply(MatMul{true, true}, {Input({2, 1, 6, 5}), Input({3, 7, 6}), Input({7})}));
  Output(Apply(MatMul{}, {Input({5}), Constant({2, 5, 3})}));
  Output(Apply(MatMul{}, {Input({2, 3, 5}), Input({5})}));
  Output(Apply(MatMul{}, {Input({3, 0}), Input({0, 2}), Constant({2})}));
  Output(Apply(MatMul{}, {Input({3, 18}).Sliced(1, 0, 6), Constant({6, 4})}));
  ExpectSameAsReference();
}

TEST_F(Kernels, ProductsEndWithAnyActivation) {
  using enum FunctionKind;
  const Expr x = Input({3, 4}, -4, 4);
  for (const FunctionKind kind : {kClamp, kLeakyRelu, kHardSigmoid, kHardSwish, kSigmoid, kSilu, kGelu, kTanh}) {
    Output(Apply(MatMul{.activation = {kind, 0.2f, 0.6f}}, {x, Constant({4, 5})}));
  }
  ExpectSameAsReference();
}

TEST_F(Kernels, EveryGridOfAProductIsRight) {
  Output(Apply(MatMul{}, {Input({9, 36}), Constant({36, 10})}) + Input({9, 10}));
  const Region region(target_, graph_);
  const size_t count = region.PlanFor(InputViews()).launches.at(0).grids.size();
  ASSERT_GT(count, 1);
  for (size_t index = 0; index < count; ++index) {
    Plan plan = region.PlanFor(InputViews());
    plan.launches[0].grids = {plan.launches[0].grids[index]};
    ExpectSame(Run(*BindPlan(target_, std::move(plan))), 2e-5f);
  }
}

TEST_F(Kernels, Attention) {
  const Expr heads_last = Input({2, 5, 4, 6}).Transposed({0, 2, 1, 3});
  Output(Apply(Attention{0.4f}, {heads_last, Input({2, 2, 7, 6}), Input({2, 2, 7, 3}), Input({2, 1, 1, 7})}));
  const Expr second_row_masked = Input(Array::Of<float>({2, 1}, {0, -INFINITY}));
  Output(Apply(Attention{}, {Input({1, 1, 2, 4}), Input({1, 1, 3, 4}), Input({1, 1, 3, 4}), second_row_masked}));
  Output(Apply(Attention{}, {Input({1, 1, 2, 4}), Input({1, 1, 0, 4}), Input({1, 1, 0, 4})}));
  ExpectSameAsReference();
}

TEST_F(Kernels, Pooling) {
  Window overhanging = Padded({3, 3}, 2);
  overhanging.ceil_mode = true;
  for (const PoolKind kind : {PoolKind::kMax, PoolKind::kAverage, PoolKind::kPaddedAverage}) {
    Output(Apply(Pool{kind, overhanging}, {Input({2, 5, 6, 5})}));
    Output(Apply(Pool{kind, Padded({2}, 1, 2)}, {Input({1, 6, 8})}));
    Output(Apply(Pool{kind, Padded({2, 2, 2})}, {Input({1, 2, 3, 2, 1})}));
  }
  ExpectSameAsReference();
}

TEST_F(Kernels, Rows) {
  for (const Shape& shape : {Shape{2, 3, 5}, Shape{1, 9, 8}, Shape{2, 1, 301}}) {
    const Expr x = Input(shape, 0.9f, 1.1f);
    for (const int64_t axis : {1, 2}) Output(Apply(Softmax{axis, axis == 1}, {x}));
    for (const ReduceKind kind : {ReduceKind::kMean, ReduceKind::kMax, ReduceKind::kMin, ReduceKind::kProduct}) {
      for (const Ints& axes : {Ints{1}, Ints{-1}, Ints{2, 0}}) Output(x.Reduced(kind, axes, false));
    }
    const Expr y = Input(shape);
    Output(Apply(Normalize{{-1}}, {y, Constant({shape[2]}), Constant({shape[2]})}));
    Output(Apply(Normalize{{1}, 1e-3f}, {y, Constant({shape[2]}), Constant({shape[1], 1})}));
    Output(Apply(Normalize{{0, 2}, 1e-5f, false}, {y, Constant({shape[1], 1}), Constant({shape[2]})}));
  }
  Output(Input({2, 0, 3}).Reduced(ReduceKind::kSum, 1));
  ExpectSameAsReference();
}

TEST_F(Kernels, PlacesOfExtremes) {
  const Expr x = Input(Array::Of<float>({2, 3, 2}, {1, 5, 2, 5, 2, -1, NAN, 0, 7, 0, NAN, 0}));
  for (const bool largest : {true, false}) {
    for (const bool last : {true, false}) Output(Apply(ArgExtreme{1, largest, last}, {x}));
  }
  ExpectSameAsReference();
}

TEST_F(Kernels, Resizing) {
  const Expr x = Input({2, 4, 3, 5});
  for (const Interpolation kind : {Interpolation::kNearest, Interpolation::kLinear, Interpolation::kCubic}) {
    Output(Apply(Resize{.interpolation = kind}, {x, Vector({2, 7, 2, 5})}));
    Output(Apply(Resize{.axes = {-1}, .interpolation = kind}, {x, Vector({8})}));
  }
  ExpectSameAsReference();
}

TEST_F(Kernels, FunctionsOfFloats) {
  const Expr x = Input(Array::Of<float>({11}, {-30, -2.5f, -0.7f, -0.0f, 1e-3f, 0.5f, 1, 1.5f, 7, 60, NAN}));
  for (int kind = 0; kind < static_cast<int>(FunctionKind::kNot); ++kind)
    Output(x.Map({static_cast<FunctionKind>(kind), -0.3f, 0.6f}));
  const Expr column = Input(Array::Of<float>({4, 1}, {-2, 0.75f, 3, NAN}));
  for (int kind = 0; kind <= static_cast<int>(BinaryKind::kPRelu); ++kind)
    Output(Combine(static_cast<BinaryKind>(kind), x, column));
  for (const Expr test : {Equal(x, x), NotEqual(x, 1), x < column, x <= 0.5}) Output(Where(test, x, column));
  ExpectSameAsReference();
}

TEST_F(Kernels, IntegersAreExact) {
  using enum BinaryKind;
  const Expr wide = Input(Array::Of<int64_t>({5}, {INT64_MIN, -7, 0, 300, (int64_t{1} << 53) + 1}));
  const Expr divisors = Input(Array::Of<int64_t>({3, 1}, {-1, -3, 5}));
  for (const DType dtype : {kInt64, kInt32, kUint32, kInt16, kUint16, kInt8, kUint8}) {
    const Expr a = wide.As(dtype), b = divisors.As(dtype);
    for (const BinaryKind kind : {kAdd, kSub, kMul, kDiv, kMin, kMax, kMod, kFmod, kAnd, kOr, kXor})
      Output(Combine(kind, a, b));
    for (const Expr result : {-a, ~a, a.Map(FunctionKind::kAbs), a.Map(FunctionKind::kSign), a.Map(Function::Relu())})
      Output(result);
    Output(Where(~(a < b) & a.As(kBool), a, b).As(kFloat32));
    Output(Input(Array::Of<float>({6}, {-1e30f, -1.9f, 0.9f, 200.5f, 1e30f, NAN})).As(dtype));
  }
  Output(Input(Array::Of<float>({3}, {1.0004f, 1e6f, -0.0f})).As(kFloat16));
  ExpectSameAsReference(0);
}

TEST_F(Kernels, IntegerProductsAreExact) {
  for (const DType dtype : {kInt8, kUint8}) {
    const Expr a = Input({2, 3, 13}, -200, 300).As(dtype), b = Input({7, 13}, -200, 300).As(dtype).Transposed({1, 0});
    Output(Apply(IntegerMatMul{}, {a, b}));
    Output(Apply(IntegerMatMul{}, {a, b.As(kInt8), a.Scalar(100), b.As(kInt8).Scalar(-3)}));
  }
  ExpectSameAsReference(0);
}

TEST_F(Kernels, Movement) {
  const Expr floats = Input({3, 4, 5}, -100, 100);
  for (const Expr x : {floats, floats.As(kInt8), floats.As(kInt64), floats.As(kFloat16)}) {
    const Expr turned = x.Transposed({2, 0, 1});
    Output(turned.Sliced(0, 4, 0, -2).Reversed(2).Reshaped({4, 6}));
    Output(x.Reshaped({2, 2, 15}).Expanded({2, 2, 2, 15}).Transposed({3, 0, 1, 2}));
    Output(x.Reshaped({12, 5}).Transposed({1, 0}));
    Output(x.At(1, -2).Unsqueezed(1).Expanded({2, 3, 2, 5}));
    Output(Concatenate({turned, turned.Sliced(1, 0, 0), turned.Sliced(1, 1, 2)}, 1));
    Output(Apply(Tile{}, {turned, Vector({2, 1, 3})}));
    for (const PadMode mode :
         {PadMode::kConstant, PadMode::kEdge, PadMode::kReflect, PadMode::kSymmetric, PadMode::kWrap}) {
      Output(Apply(Pad{mode}, {x, Vector({0, 2, -1, 1, 0, 2}), x.Scalar(3)}));
    }
    Output(Apply(Pad{}, {x, Vector({1, 0, 0, 0, -2, 0})}));
    Output(turned.Gathered(0, Input(Array::Of<int64_t>({2, 2}, {4, -5, 0, 2}))));
    Output(Apply(GatherElements{1}, {x, Input(Array::Of<int64_t>({2, 2, 2}, {3, -1, 0, 2, 1, 1, -4, 0}))}));
    Output(Apply(Gather{2, 1}, {x, Input(Array::Of<int32_t>({3, 2}, {4, -1, 0, 2, 1, 1}))}));
  }
  ExpectSameAsReference(0);
}

TEST_F(Kernels, LayersAreFusedAndViewsAreFree) {
  const Expr x = Input({1, 4, 4, 8});
  const Expr residual = Apply(Binary{BinaryKind::kAdd, Function::Relu()},
                              {x, Apply(Conv{Window::Of({1, 1})}, {x, Constant({8, 8, 1, 1})})});
  const Expr turned = residual.Reshaped({16, 8}).Transposed({1, 0}).Sliced(0, 2, 7);
  Output((1 - turned * Input({16})).Map(FunctionKind::kTanh));
  ExpectSameAsReference();
  EXPECT_EQ(Labels(), "conv 1x1 + add, chain Mul Sub Tanh");
}

TEST_F(Kernels, ALongChainIsSplit) {
  Expr x = Input({2, 7});
  for (int step = 0; step < 9; ++step) x = (Input({7}) - x).Map(FunctionKind::kAbs);
  for (int step = 0; step < 20; ++step) x = x.Map(FunctionKind::kTanh);
  Output(x);
  ExpectSameAsReference();
}

TEST_F(Kernels, WeightsInImages) {
  target_.style.images = true;
  AddSmallNetwork();
  ExpectSameAsReference();
}

TEST_F(Kernels, HalfStorageSumsInFloat32) {
  target_.style.half = target_.style.images = true;
  AddSmallNetwork();
  // A sum in float16 would stop at 2048.
  const Expr ones = Input(Array::Of({1, 3000}, std::vector(3000, 1.0f)));
  Output(Apply(MatMul{}, {ones, Constant(Array::Of({3000, 1}, std::vector(3000, 1.0f)))}));
  // The usual mask is past the range of float16, and must not become NaN.
  const Expr mask = (1 - Input(Array::Of<float>({3}, {1, 0, 1}))) * -3.4e38;
  Output(Apply(Attention{}, {Input({1, 1, 2, 4}), Input({1, 1, 3, 4}), Input({1, 1, 3, 4}), mask}));
  ExpectSameAsReference(5e-3f);
}

using Running = OpenClTest;

TEST_F(Running, BadValuesAreErrorsAndTheNextRunIsClean) {
  const Expr indices = Input(Array::Of<int64_t>({2}, {1, 3}));
  Output(Input({3, 2}).Gathered(0, indices));
  Output(6 / indices);
  const Region region(target_, graph_);
  const auto bound = region.Bind(InputViews());
  EXPECT_ERROR(Run(*bound), "out of range for an axis of length 3");
  inputs_[0].view().as<int64_t>()[1] = 0;
  EXPECT_ERROR(Run(*bound), "divided by zero");
  inputs_[0].view().as<int64_t>()[1] = -3;
  ExpectSame(Run(*bound), 0);
  cancellation_.Cancel();
  EXPECT_ERROR(Run(*bound), "cancelled");
}

TEST_F(Running, NeitherAStandInNorAnNvidiaGpuIsChosenUnasked) {
  const DeviceInfo info = driver_->Describe();
  const bool stand_in = info.version.find("PoCL") != std::string::npos || info.hardware.starts_with("Oclgrind");
  EXPECT_EQ(info.automatic, !stand_in && !device_->hardware.vendor.starts_with("NVIDIA"));
  EXPECT_EQ(info.emulated, stand_in);
}

TEST_F(Running, OneRegionTakesManyShapes) {
  const Expr x{builder_, builder_.Input("x", kFloat32, {kUnknown, 4})};
  const Expr positions = Iota(x.Length(0)).As(kFloat32).Unsqueezed(1);
  Output((Apply(MatMul{}, {x, Constant({4, 6})}) + positions).Reshaped({2, x.Length(0), 3}));
  Output(x.Lengths());
  const Region region(target_, graph_);
  inputs_.resize(1);
  for (const int64_t rows : {3, 0, 70}) {
    inputs_[0] = Random({rows, 4});
    ExpectSame(Run(*region.Bind(InputViews())), 2e-5f);
  }
}

TEST_F(Running, TheDevicesBuffersAndPlainMemoryTakeTurns) {
  const Expr x = Input({5});
  Output(x * x);
  const Region region(target_, graph_);
  const auto bound = region.Bind(InputViews());
  const size_t bytes = 5 * sizeof(float);
  const auto input = driver_->Allocate(2 * bytes), output = driver_->Allocate(bytes);
  for (const size_t offset : {size_t{0}, bytes, size_t{0}}) {
    inputs_[0] = Random({5});
    std::memcpy(input->data() + offset, inputs_[0].view().data, bytes);
    const Location from{input->data() + offset, input.get()}, to{output->data(), output.get()};
    bound->Run({{&from, 1}, {&to, 1}, nullptr, threads_, cancellation_});
    std::vector<Array> results;
    results.push_back(Array::Copy({kFloat32, {5}, output->data()}));
    ExpectSame(results, 1e-6f);
    ExpectSame(Run(*bound), 1e-6f);
  }
}

}  // namespace
}  // namespace triga::opencl
