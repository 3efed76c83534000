#include "analysis/compare.h"

#include <gtest/gtest.h>

#include <cmath>

#include "analysis/tune/oracle.h"
#include "drivers/reference/driver.h"
#include "ir/builder.h"
#include "ir/ops/elementwise.h"

namespace triga {
namespace {

enum class When : uint8_t { kAlways, kFusedWithTheNext, kAllowedFp16 };

// A device that takes the sine for the hyperbolic tangent.
class WrongDriver : public Driver {
 public:
  explicit WrongDriver(When when) : when_(when) {}

  DeviceInfo Describe() const override { return {.name = "wrong"}; }
  std::vector<std::string> Refusals(const Graph& graph) const override { return right_->Refusals(graph); }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region,
                                          const PrepareOptions& options) const override {
    auto altered = std::make_shared<Graph>(*region);
    const Uses uses(*region);
    for (Node& node : altered->nodes) {
      const bool is_tanh = node.op.As<Unary>()->function.kind == FunctionKind::kTanh;
      const bool errs = when_ == When::kAlways || (when_ == When::kAllowedFp16 && options.allow_fp16) ||
                        (when_ == When::kFusedWithTheNext && !uses.IsOutput(node.outputs[0]));
      if (is_tanh && errs) node.op = Unary{{FunctionKind::kSin}};
    }
    return right_->Prepare(altered, options);
  }

 private:
  When when_;
  std::unique_ptr<Driver> right_ = reference::OpenDriver({});
};

Model AbsTanhExp() {
  Model model{.inputs = {{"x"}}, .outputs = {{"y"}}};
  Builder builder(model.graph);
  TensorId x = builder.Input("x", DType::kFloat32, {3});
  for (const FunctionKind kind : {FunctionKind::kAbs, FunctionKind::kTanh, FunctionKind::kExp}) {
    builder.SetOrigins({{std::string(ToString(kind)), fmt::format("block/{}", kind)}});
    x = builder.Add(Unary{{kind}}, {x});
  }
  model.graph.outputs = {x};
  return model;
}

Comparison CompareWithReference(const std::shared_ptr<const Driver>& driver) {
  const Model model = AbsTanhExp();
  const auto on_driver = [&](Model variant) { return std::make_unique<Session>(std::move(variant), Drivers{driver}); };
  const auto on_reference = [](Model variant) {
    return std::make_unique<Session>(std::move(variant), Drivers{reference::OpenDriver({})});
  };
  const Array input = Array::Of<float>({3}, {-2, 0.5f, 3});
  return CompareLayers({model, on_driver}, {model, on_reference}, std::span(&input.view(), 1));
}

TEST(Compare, NamesTheFirstWrongLayerAndItsDevice) {
  const Comparison comparison = CompareWithReference(std::make_shared<WrongDriver>(When::kAlways));
  ASSERT_EQ(comparison.layers.size(), 3);
  const ComparedTensor* wrong = Comparison::FirstWrong(comparison.layers, 1e-3);
  ASSERT_EQ(wrong, &comparison.layers[1]);
  EXPECT_EQ(wrong->nodes[0].name, "block/Tanh");
  EXPECT_EQ(wrong->device, "wrong");
  EXPECT_NEAR(wrong->difference.largest, std::tanh(3) - std::sin(3), 1e-6);
}

TEST(Compare, FindsAFaultThatExposingTheLayersHides) {
  const Comparison comparison = CompareWithReference(std::make_shared<WrongDriver>(When::kFusedWithTheNext));
  EXPECT_EQ(Comparison::FirstWrong(comparison.layers, 1e-3), nullptr);
  EXPECT_EQ(Comparison::FirstWrong(comparison.outputs, 1e-3), &comparison.outputs[0]);
}

TEST(Oracle, AllowsFp16ToTheDeviceAndNotToTheTrustedDriver) {
  const Model model = AbsTanhExp();
  const Array input = Array::Of<float>({3}, {-2, 0.5f, 3});
  const auto coarse = std::make_shared<WrongDriver>(When::kAllowedFp16);
  const Oracle oracle(model, coarse, {.allow_fp16 = true}, std::span(&input.view(), 1));
  const std::vector<NodeId> nodes = {0, 1, 2};
  const Cancellation never;
  EXPECT_TRUE(oracle.FindWrongNodesByTaps(model, {reference::OpenDriver({})}, nodes, 1e-3, never).empty());
  EXPECT_EQ(oracle.FindWrongNodesByTaps(model, {coarse}, nodes, 1e-3, never).size(), 1);
  EXPECT_EQ(oracle.FindWrongNodes({coarse}, nodes, 1e-3, never).size(), 1);
}

TEST(Difference, TreatsNanShapesAndIntegersStrictly) {
  const auto relative = [](const Array& actual, const Array& expected) {
    return MeasureDifference(actual.view(), expected.view()).relative;
  };
  const Array odd = Array::Of<float>({3}, {NAN, -INFINITY, 2});
  EXPECT_EQ(relative(odd, odd), 0);
  EXPECT_EQ(relative(Array::Of<float>({3}, {NAN, -INFINITY, 3}), odd), 0.5);
  EXPECT_EQ(relative(Array::Of<float>({3}, {0, -INFINITY, 2}), odd), INFINITY);
  EXPECT_EQ(relative(Array::Of<float>({1, 3}, {NAN, -INFINITY, 2}), odd), INFINITY);
  EXPECT_EQ(relative(Array::Of<int64_t>({2}, {1'000'000'000, 7}), Array::Of<int64_t>({2}, {1'000'000'001, 7})), 0.5);
}

}  // namespace
}  // namespace triga
