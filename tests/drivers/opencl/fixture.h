#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "base/error.h"
#include "drivers/opencl/driver.h"
#include "drivers/opencl/region.h"
#include "ir/expression.h"
#include "ir/interpreter.h"

namespace triga::opencl {

/// Builds a graph with random inputs, and compares what the device makes of it with the reference.
/// TRIGA_TEST_OPENCL_LIBRARY names an OpenCL library to use in place of the system's.
class OpenClTest : public testing::Test {
 protected:
  static std::string Library() {
    const char* path = std::getenv("TRIGA_TEST_OPENCL_LIBRARY");
    return path ? path : "";
  }

  void SetUp() override {
    if (const DeviceInfo info = driver_->Describe(); !info.available) GTEST_SKIP() << info.reason;
    const Api api = Api::Load(Library());
    device_ = Device::Open(api, FindHardware(api).front());
    target_ = {device_, {.gpu = device_->hardware.claims_gpu}};
  }

  static void TearDownTestSuite() { device_ = nullptr; }

  /// Floats are spread evenly from `low` to `high`.
  Array Random(const Shape& shape, float low = -1, float high = 1) {
    std::vector<float> values(shape.elements());
    for (float& value : values) value = std::uniform_real_distribution(low, high)(random_);
    return Array::Of(shape, values);
  }

  Expr Input(Array array) {
    const TensorView& view = inputs_.emplace_back(std::move(array)).view();
    return {builder_, builder_.Input("x", view.dtype, view.shape)};
  }
  Expr Input(const Shape& shape, float low = -1, float high = 1) { return Input(Random(shape, low, high)); }
  Expr Constant(Array array) { return {builder_, builder_.Constant(std::move(array))}; }
  Expr Constant(const Shape& shape) { return Constant(Random(shape)); }
  Expr Vector(const Ints& values) { return {builder_, builder_.Vector(values)}; }
  void Output(Expr result) { graph_->outputs.push_back(result.id()); }

  std::vector<TensorView> InputViews() const {
    std::vector<TensorView> views;
    for (const Array& input : inputs_) views.push_back(input.view());
    return views;
  }

  std::vector<Array> Run(BoundRegion& bound) {
    std::vector<Array> results;
    std::vector<Location> inputs, outputs;
    for (const Array& input : inputs_) inputs.push_back({input.view().as<std::byte>()});
    for (size_t i = 0; i < graph_->outputs.size(); ++i) {
      outputs.push_back(
          {results.emplace_back((*graph_)[graph_->outputs[i]].dtype, bound.output_shapes()[i]).view().as<std::byte>()});
    }
    profile_.clear();
    bound.Run({inputs, outputs, nullptr, threads_, cancellation_, &profile_});
    return results;
  }

  /// Floats may be off by `tolerance` times one more than their size; other types must be equal.
  void ExpectSame(const std::vector<Array>& actual, float tolerance) const {
    const std::vector<Array> expected = Interpret(*graph_, InputViews());
    for (size_t output = 0; output < expected.size(); ++output) {
      const TensorView& want = expected[output].view();
      const TensorView& got = actual[output].view();
      ASSERT_EQ(ToString(got), ToString(want)) << "output " << output;
      if (!IsFloat(want.dtype)) {
        EXPECT_EQ(ToInts(got), ToInts(want)) << "output " << output;
        continue;
      }
      const std::vector<float> a = ToFloats(got), b = ToFloats(want);
      for (size_t i = 0; i < a.size(); ++i) {
        if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
        if (std::isfinite(b[i]) && std::abs(a[i] - b[i]) <= tolerance * (1 + std::abs(b[i]))) continue;
        ADD_FAILURE() << "element " << i << " of output " << output << " is " << a[i] << ", not " << b[i];
        break;
      }
    }
  }

  void ExpectSameAsReference(float tolerance = 2e-5f) {
    const Region region(target_, graph_);
    ExpectSame(Run(*region.Bind(InputViews())), tolerance);
  }

  /// The labels of the last run's kernels.
  std::string Labels() const {
    std::vector<std::string> labels;
    for (const KernelTime& time : profile_) labels.push_back(time.kernel);
    return Join(labels);
  }

  static inline std::shared_ptr<Device> device_;  ///< Keeps the programs from one test to the next.
  const std::unique_ptr<Driver> driver_ = OpenDriver({{"library", Library()}, {"tuning_seconds", "0"}});
  Target target_;
  const std::shared_ptr<Graph> graph_ = std::make_shared<Graph>();
  Builder builder_{*graph_};
  std::vector<Array> inputs_;
  std::vector<KernelTime> profile_;
  ThreadPool threads_{1};
  Cancellation cancellation_;
  std::mt19937 random_{7};
};

}  // namespace triga::opencl
