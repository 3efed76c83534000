#include "runtime/pipeline.h"

#include <gtest/gtest.h>

#include <future>
#include <latch>
#include <thread>

#include "errors.h"
#include "runtime/fake_device.h"
#include "runtime/formula_model.h"

namespace triga {
namespace {

void Submit(Pipeline& pipeline, const Floats& x) { pipeline.Submit(std::vector{Vector(x)}); }
Floats Take(Pipeline& pipeline) { return ToFloats(pipeline.Take()[0]); }

/// Sandwich goes from `outer` to `inner` and back.
class PipelineTest : public testing::Test {
 protected:
  PipelineTest() {
    outer->refuses = IsUnary;
    inner->refuses = std::not_fn(IsUnary);
    outer->concurrency = inner->concurrency = 1;
  }

  Session Open() const { return {ModelOf(Sandwich), {outer, inner}, {.threads = 1}}; }

  std::shared_ptr<FakeDevice> outer = std::make_shared<FakeDevice>("outer");
  std::shared_ptr<FakeDevice> inner = std::make_shared<FakeDevice>("inner");
};

TEST_F(PipelineTest, GivesEachResultInOrderAndNeverOverfillsADevice) {
  std::atomic<int> running = 0;
  outer->concurrency = 2;
  outer->during_run = [&] {
    EXPECT_LE(++running, 2);
    std::this_thread::yield();
    --running;
  };
  const Session session = Open();
  EXPECT_EQ(Pipeline(session).depth(), 4);
  Pipeline pipeline(session, 7);
  constexpr int kRuns = 300;
  for (int submitted = 0, taken = 0; taken < kRuns; ++taken) {
    for (; submitted < kRuns && pipeline.pending() < pipeline.depth(); ++submitted) {
      Submit(pipeline, Floats(submitted % 5, static_cast<float>(-submitted)));
    }
    ASSERT_EQ(Take(pipeline), Floats(taken % 5, static_cast<float>(2 * taken + 1)));
  }
}

TEST_F(PipelineTest, KeepsEveryCoreOfEveryDeviceAtWorkAtOnce) {
  // The first run stays on the inner device until two later ones are on the outer.
  std::latch all_at_work(3);
  std::atomic<int> outer_runs = 0;
  std::atomic<int> inner_runs = 0;
  std::promise<void> first_is_inside;
  outer->concurrency = 2;
  outer->during_run = [&] {
    if (const int run = outer_runs++; run == 1 || run == 2) all_at_work.arrive_and_wait();
  };
  inner->during_run = [&] {
    if (inner_runs++ > 0) return;
    first_is_inside.set_value();
    all_at_work.arrive_and_wait();
  };
  const Session session = Open();
  Pipeline pipeline(session);
  Submit(pipeline, {1});
  first_is_inside.get_future().wait();
  EXPECT_FALSE(pipeline.Wait(0));
  Submit(pipeline, {2});
  Submit(pipeline, {3});
  for (const float expected : {3.0f, 5.0f, 7.0f}) EXPECT_EQ(Take(pipeline), Floats{expected});
}

TEST_F(PipelineTest, GivesAnErrorInItsTurnAndCarriesOn) {
  const Session session = Open();
  Pipeline pipeline(session);
  Submit(pipeline, {1});
  ASSERT_TRUE(pipeline.Wait(60));
  inner->during_run = [] { InvalidArgument("a bad value"); };
  Submit(pipeline, {2});
  EXPECT_EQ(Take(pipeline), Floats{3});
  EXPECT_ERROR(Take(pipeline), "a bad value");
  inner->during_run = [] {};
  for (size_t run = 0; run < pipeline.depth(); ++run) Submit(pipeline, {3});
  while (pipeline.pending() > 0) EXPECT_EQ(Take(pipeline), Floats{7});
}

TEST_F(PipelineTest, FinishesPendingRunsElsewhereWhenADeviceFails) {
  const Session session(ModelOf(Sandwich), {outer, reference::OpenDriver({})}, {.threads = 1});
  outer->failing = FakeDevice::kRun;
  Pipeline pipeline(session);
  for (const float x : {1.0f, 2.0f, 3.0f}) Submit(pipeline, {x});
  for (const float expected : {3.0f, 5.0f, 7.0f}) EXPECT_EQ(Take(pipeline), Floats{expected});
}

TEST_F(PipelineTest, RefusesMisuseAndStartsNothing) {
  const Session session = Open();
  EXPECT_ERROR(Pipeline(session, -1), "depth is -1");
  EXPECT_ERROR(Pipeline(session, 257), "from 1 to 256");
  Pipeline pipeline(session, 1);
  EXPECT_ERROR(pipeline.Take(), "no run is pending");
  EXPECT_ERROR(pipeline.Submit({}), "the model has 1 inputs, not 0");
  EXPECT_ERROR(pipeline.Submit(std::vector{TensorView{DType::kInt8, {1}}}), "input \"x\" is int8[1]");
  Submit(pipeline, {1});
  EXPECT_ERROR(Submit(pipeline, {2}), "take a result first");
  EXPECT_ERROR(pipeline.Wait(-1), "a number of seconds");
  EXPECT_EQ(Take(pipeline), Floats{3});
}

TEST_F(PipelineTest, RunsAModelWithStateOneAtATime) {
  Model model{.inputs = {{"x"}}, .outputs = {{"total"}}};
  Builder builder(model.graph);
  const Expr x{builder, builder.Input("x", DType::kFloat32, {1})};
  const Expr total = x + Expr{builder, builder.Input("state", DType::kFloat32, {1})};
  model.graph.outputs = {total.id(), total.id()};
  model.states = {{.shape = {1}, .data = Blob(Array::Of<float>({1}, {10}).Release())}};
  const Session session(std::move(model), {outer}, {.threads = 1});
  EXPECT_ERROR(Pipeline(session, 2), "has state");
  Pipeline pipeline(session);
  for (const float expected : {11.0f, 12.0f, 13.0f}) {
    Submit(pipeline, {1});
    EXPECT_EQ(Take(pipeline), Floats{expected});
  }
}

TEST_F(PipelineTest, EndsAtAnyMomentWithRunsPending) {
  const Session session = Open();
  for (int round = 0; round < 50; ++round) {
    Pipeline pipeline(session, 4);
    for (int run = 0; run < 4; ++run) Submit(pipeline, {1});
    for (int run = 0; run < round % 4; ++run) EXPECT_EQ(Take(pipeline), Floats{3});
  }
}

}  // namespace
}  // namespace triga
