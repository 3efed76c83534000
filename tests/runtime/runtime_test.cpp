#include <gtest/gtest.h>

#include <chrono>
#include <latch>
#include <random>
#include <thread>

#include "api/devices.h"
#include "ir/interpreter.h"
#include "ir/ops/convolution.h"
#include "ir/ops/search.h"
#include "runtime/binding_cache.h"
#include "runtime/fake_device.h"
#include "runtime/formula_model.h"
#include "runtime/request.h"
#include "temporary_folder.h"

namespace triga {
namespace {

Floats RunOn(Request& request, const Floats& x) { return ToFloats(request.Run(std::vector{Vector(x)})[0]); }

/// "fake n0 n1 | reference n2"
std::string Layout(const Session& session) {
  std::vector<std::string> regions;
  for (const PlacedRegion& region : session.Placement()) {
    regions.push_back(region.device);
    for (const Origin& node : region.nodes) regions.back() += " " + node.name;
  }
  return Join(regions, " | ");
}

std::string FailureOf(ErrorCode code, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), code) << error.what();
    return error.what();
  }
  return "no error";
}

class SessionTest : public testing::Test {
 protected:
  Session Open(const Formula& formula, SessionOptions options = {.threads = 1}) {
    return {ModelOf(formula), {fake, OpenDevice("reference")}, std::move(options)};
  }

  std::shared_ptr<FakeDevice> fake = std::make_shared<FakeDevice>();
};

TEST_F(SessionTest, SendsWhatADeviceRefusesToTheNextAndSaysWhy) {
  fake->refuses = IsUnary;
  const Session session = Open(Sandwich);
  EXPECT_EQ(Layout(session), "fake n0 | reference n1 | fake n2");
  EXPECT_EQ(session.Placement()[1].reason, "fake: no Unary");
  Request request(session);
  EXPECT_EQ(RunOn(request, {-1, 2}), Floats({3, 5}));
}

TEST(TunedSession, GivesTheDeviceTheMethodsOfItsPlan) {
  Model model{.inputs = {{"x"}}, .outputs = {{"y"}}};
  Builder builder(model.graph);
  const Array x = Array::Of({1, 3, 3, 1}, Floats(9, 2));
  const TensorId weights = builder.Constant(Array::Of({1, 1, 3, 3}, Floats(9, 1)));
  model.graph.outputs = {
      builder.Add(Conv{Window::Of({3, 3})}, {builder.Input("x", DType::kFloat32, x.view().shape), weights})};
  for (const auto& [methods, kernel] : {std::pair{"direct", "conv 3x3"}, {"winograd2", "conv 3x3 winograd 2x2"}}) {
    const Plan plan{{{.device = "cpu", .methods = methods}}};
    const Session session(model, {OpenDevice("cpu")}, {.threads = 1, .plan = plan});
    Request request(session);
    request.SetInput(0, x.view());
    std::vector<ProfileEntry> profile;
    EXPECT_EQ(ToFloats(request.Run({.profile = &profile})[0]), Floats{18});
    EXPECT_EQ(profile.at(0).kernel, kernel);
  }
}

TEST_F(SessionTest, GathersParallelBranchesIntoFewRegions) {
  fake->refuses = IsUnary;
  const Session session = Open([](Expr x) -> std::vector<Expr> {
    const Expr left = Abs(x * 2);
    return {left + Abs(x * 3)};
  });
  EXPECT_EQ(Layout(session), "fake n0 n2 | reference n1 n3 | fake n4");
}

TEST_F(SessionTest, WithoutTheCpuNamesEveryNodeThatFitsNowhere) {
  fake->refuses = IsUnary;
  const Model model = ModelOf([](Expr x) -> std::vector<Expr> { return {Apply(NonZero{}, {Abs(x)})}; });
  EXPECT_EQ(FailureOf(ErrorCode::kUnsupported, [&] { const Session session(model, {fake}); }),
            "no allowed device can run these nodes; add cpu to the devices to let it take over:\n"
            "  Unary \"n0\" (fake: no Unary)\n  NonZero \"n1\" (fake: NonZero runs only on the CPU)");
}

TEST_F(SessionTest, CopiesShapeArithmeticToItsReaders) {
  fake->refuses = IsUnary;
  const Session session = Open([](Expr x) -> std::vector<Expr> {
    const Expr lengths = x.Lengths();
    return {Abs(Abs(x).Reshaped(lengths)).Reshaped(lengths)};
  });
  EXPECT_EQ(Layout(session), "reference n1 | fake n0 n2 | reference n3 | fake n0 n4");
}

TEST_F(SessionTest, BindsAgainOnlyWhenAShapeThatDependsOnDataChanges) {
  const Session session = Open(
      [](Expr x) -> std::vector<Expr> { return {x.Sliced(0, 0, x.Reduced(ReduceKind::kMin, 0).As(DType::kInt64))}; });
  Request request(session);
  EXPECT_EQ(RunOn(request, {2, 5, 7}), Floats({2, 5}));
  EXPECT_EQ(RunOn(request, {9, 2, 4}), Floats({9, 2}));
  EXPECT_EQ(fake->calls[FakeDevice::kBind], 2);
  EXPECT_EQ(RunOn(request, {9, 1, 4}), Floats({9}));
  EXPECT_EQ(fake->calls[FakeDevice::kBind], 3);
}

TEST_F(SessionTest, ForgetsTheShapesThatWereUsedLongestAgo) {
  const Session session = Open(Sandwich);
  Request request(session);
  const auto binds = [&](size_t length) {
    const int before = fake->calls[FakeDevice::kBind];
    RunOn(request, Floats(length));
    return fake->calls[FakeDevice::kBind] > before;
  };
  for (size_t length = 0; length < BindingCache::kCapacity; ++length) EXPECT_TRUE(binds(length));
  EXPECT_FALSE(binds(0));
  EXPECT_TRUE(binds(1000));
  EXPECT_FALSE(binds(0));
  EXPECT_TRUE(binds(1));
}

TEST_F(SessionTest, ReusesTheMemoryBetweenRegions) {
  fake->refuses = IsUnary;
  const Session session = Open([](Expr x) -> std::vector<Expr> {
    for (int layer = 0; layer < 10; ++layer) x = Abs(x + 1);
    return {x};
  });
  Request request(session);
  EXPECT_EQ(RunOn(request, Floats(1000)), Floats(1000, 10));
  EXPECT_EQ(request.memory().boundary_bytes, 2 * 1000 * sizeof(float));
}

/// A few dozen nodes that mix arithmetic, shape arithmetic, shapes that depend on data, and dynamic nodes.
std::vector<Expr> RandomFormula(Expr x, std::mt19937& random) {
  std::vector<Expr> made = {x};
  const auto any = [&] { return made[random() % made.size()]; };
  const auto count = [](Expr of) { return Apply(NonZero{}, {of}).Length(1).As(DType::kFloat32); };
  const std::function<Expr()> kMoves[] = {
      [&] { return any() - any(); },
      [&] { return Abs(any()); },
      [&] { return any().Reshaped(any().Lengths()); },
      [&] { return any() + any().Lengths().As(DType::kFloat32); },
      [&] { return any() - count(any()); },
      [&] {
        const Expr end = Abs(any()).Reduced(ReduceKind::kMin, 0).As(DType::kInt64);
        return any() - any().Sliced(0, 0, end).Reduced(ReduceKind::kSum, 0);
      },
  };
  for (int move = 0; move < 10; ++move) made.push_back(kMoves[random() % std::size(kMoves)]());
  return {made.back(), any(), any(), any().Lengths(), x.Scalar(7)};
}

void ExpectAsInterpreted(const Model& model, Request& request, const Floats& x) {
  const std::vector inputs = {Vector(x)};
  const std::vector<Array> expected = Interpret(model.graph, inputs);
  const std::span<const TensorView> actual = request.Run(inputs);
  for (size_t index = 0; index < expected.size(); ++index) {
    ASSERT_EQ(actual[index].shape, expected[index].view().shape);
    ASSERT_EQ(ToFloats(actual[index]), ToFloats(expected[index].view()));
  }
}

TEST(RandomPlacement, AgreesWithTheInterpreter) {
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const Model model = ModelOf([&](Expr x) { return RandomFormula(x, random); });
    const auto first = std::make_shared<FakeDevice>("first");
    const auto second = std::make_shared<FakeDevice>("second");
    first->refuses = second->refuses = [&](const Node&) { return random() % 4 < seed % 4; };
    const Session session(model, {first, second, OpenDevice("reference")}, {.threads = 1});
    Request request(session);
    for (const Floats& x : {Floats{1, 0, 3}, Floats{2, 4, 2, 5, 3}, Floats{0, 0, 2}}) {
      SCOPED_TRACE(seed);
      ExpectAsInterpreted(model, request, x);
      if (seed % 3 == 0) first->failing = FakeDevice::kRun;
    }
  }
}

TEST(RandomPlan, RunConcurrentlyAgreesWithTheInterpreter) {
  for (int seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    const Model model = ModelOf([&](Expr x) { return RandomFormula(x, random); });
    const Drivers drivers = {OpenDevice("reference"), std::make_shared<FakeDevice>("a"),
                             std::make_shared<FakeDevice>("b")};
    Plan plan{.concurrent = true};
    for (const Node& node : model.graph.nodes) {
      plan.nodes.push_back(
          {drivers[node.op.dynamic() ? 0 : random() % 3]->Describe().name, int(plan.nodes.size()) / 2});
    }
    const Session session(model, drivers, {.threads = 1, .plan = plan});
    Request request(session);
    for (const Floats& x : {Floats{1, 0, 3}, Floats{2, 4, 2, 5, 3}, Floats{0, 0, 2}}) {
      SCOPED_TRACE(seed);
      ExpectAsInterpreted(model, request, x);
    }
  }
}

TEST_F(SessionTest, RunsBranchesOnDifferentDevicesAtOnce) {
  // Neither run ends until both have begun.
  std::latch both(2);
  const auto other = std::make_shared<FakeDevice>("other");
  fake->during_run = other->during_run = [&] { both.arrive_and_wait(); };
  const Plan plan{{{"fake", 0}, {"other", 1}, {"reference", 2}}, true};
  const Session session(ModelOf([](Expr x) -> std::vector<Expr> { return {Abs(x) + x * 2}; }),
                        {fake, other, OpenDevice("reference")}, {.threads = 1, .plan = plan});
  Request request(session);
  EXPECT_EQ(RunOn(request, {-1, 2}), Floats({-1, 6}));
}

TEST_F(SessionTest, APlannedDeviceFallsBackOnTheCpuWhereverThatIsListed) {
  const Plan plan{{{"fake", 0}, {"reference", 1}, {"fake", 2}}, true};
  const Session session(ModelOf(Sandwich), {OpenDevice("reference"), fake}, {.threads = 1, .plan = plan});
  EXPECT_EQ(Layout(session), "fake n0 | reference n1 | fake n2");
  fake->failing = FakeDevice::kRun;
  Request request(session);
  EXPECT_EQ(RunOn(request, {-1, 2}), Floats({3, 5}));
  EXPECT_EQ(Layout(session), "reference n0 n1 n2");
}

TEST_F(SessionTest, PassesOverAPlanThatDoesNotFit) {
  EXPECT_EQ(Layout(Open(Sandwich, {.plan = Plan{{{"reference"}}}})), "fake n0 n1 n2");
  EXPECT_EQ(Layout(Open(Sandwich, {.plan = Plan{{{"reference"}, {"gone"}, {"reference"}}}})), "fake n0 n1 n2");
}

TEST_F(SessionTest, PinsByNameBeforeType) {
  EXPECT_EQ(Layout(Open(Sandwich, {.pins = {{"Binary", "reference"}, {"n2", "fake"}}})), "reference n0 | fake n1 n2");
  EXPECT_THROW(Open(Sandwich, {.pins = {{"n9", "fake"}}}), Error);
  EXPECT_THROW(Open(Sandwich, {.pins = {{"n0", "cpu"}}}), Error);
}

TEST_F(SessionTest, LeavesNoTinyIsland) {
  fake->refuses = IsUnary;
  const Session session = Open([](Expr x) -> std::vector<Expr> {
    for (int count = 0; count < 200; ++count) x = x * 2;
    return {Abs(Abs(x) + 1)};
  });
  ASSERT_EQ(session.Placement().size(), 2);
  EXPECT_EQ(session.Placement()[1].reason, "fake: no Unary; fake: too little work to hand over");
}

TEST_F(SessionTest, FinishesTheSameCallElsewhereWhereverADeviceFails) {
  for (const auto call : {FakeDevice::kRefusals, FakeDevice::kPrepare, FakeDevice::kBind, FakeDevice::kRun}) {
    fake->failing = call;
    const Session session = Open(Sandwich);
    Request request(session);
    EXPECT_EQ(RunOn(request, {-1, 2}), Floats({3, 5}));
    EXPECT_EQ(Layout(session), "reference n0 n1 n2");
    EXPECT_EQ(session.Placement()[0].reason,
              call == FakeDevice::kRefusals ? "fake: it crashed" : "fake failed: it crashed");
  }
}

TEST_F(SessionTest, UsesPlainMemoryIfADeviceCannotAllocate) {
  fake->failing = FakeDevice::kAllocate;
  const Session session = Open(Sandwich);
  Request request(session);
  EXPECT_EQ(RunOn(request, {-1, 2}), Floats({3, 5}));
  EXPECT_EQ(fake->calls[FakeDevice::kAllocate], 1);
}

TEST_F(SessionTest, KeepsStateThroughAFailureAndGoesBackToTheDevice) {
  const Session session = Open([](Expr x) -> std::vector<Expr> { return {x + 1}; });
  Request request(session);
  request.BindState(0, 0, Vector({0}));
  float runs = 0;
  const auto run = [&] { return ToFloats(request.Run()[0]) == Floats{++runs}; };
  EXPECT_TRUE(run());
  fake->failing = FakeDevice::kRun;
  EXPECT_TRUE(run());
  EXPECT_EQ(Layout(session), "reference n0");
  fake->failing = FakeDevice::kNever;
  while (Layout(session) != "fake n0") {
    ASSERT_TRUE(run());
    ASSERT_LT(runs, 5000);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_TRUE(run());
}

TEST_F(SessionTest, WithoutAFallbackReportsTheFailureAndStaysUsable) {
  const Session session(ModelOf(Sandwich), {fake}, {.threads = 1});
  Request request(session);
  request.BindState(0, 0, Vector({1}));
  fake->failing = FakeDevice::kRun;
  EXPECT_EQ(FailureOf(ErrorCode::kDevice, [&] { request.Run(); }), "fake failed: it crashed");
  EXPECT_TRUE(request.outputs().empty());
  fake->failing = FakeDevice::kNever;
  EXPECT_EQ(ToFloats(request.Run()[0]), Floats{3});
}

TEST_F(SessionTest, ServesThreadsWhileADeviceComesAndGoes) {
  const Session session = Open(Sandwich, {.threads = 2});
  std::vector<std::thread> threads;
  for (int thread = 0; thread < 4; ++thread) {
    threads.emplace_back([&, thread] {
      Request request(session);
      for (int run = 0; run < 300; ++run) {
        if (run % 50 == 10 * thread) fake->failing = run % 100 < 50 ? FakeDevice::kRun : FakeDevice::kNever;
        ASSERT_EQ(RunOn(request, Floats(run % 7, thread)), Floats(run % 7, 2 * thread + 1));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST_F(SessionTest, KeepsPreparedRegionsForTheSameModelAndDriver) {
  const TemporaryFolder folder;
  const auto restores = [&](const std::string& key) {
    fake->restored = 0;
    EXPECT_EQ(Layout(Open(Sandwich, {.threads = 1, .cache = {folder.path(), 1 << 20}, .cache_key = key})),
              "fake n0 n1 n2");
    return fake->restored == 1;
  };
  EXPECT_FALSE(restores("a"));
  EXPECT_TRUE(restores("a"));
  EXPECT_FALSE(restores("b"));
  EXPECT_FALSE(restores(""));
  EXPECT_FALSE(restores(""));
  fake->version = "2";
  EXPECT_FALSE(restores("a"));
  fake->rejects_saved = true;
  EXPECT_FALSE(restores("a"));
}

TEST_F(SessionTest, CarriesTheModelsOwnStateForEachRequest) {
  Model model{.inputs = {{"x"}}, .outputs = {{"sum"}}};
  Builder builder(model.graph);
  const Expr x(builder, builder.Input("x", DType::kFloat32, {1}));
  const Expr sum = x + Expr(builder, builder.Input("hidden", DType::kFloat32, {1}));
  model.graph.outputs = {sum.id(), sum.id()};
  model.states = {builder[builder.Constant(Array::Of<float>({1}, {100}))]};
  const Session session(std::move(model), {OpenDevice("reference")}, {.threads = 1});
  Request one(session);
  Request other(session);
  EXPECT_EQ(RunOn(one, {1}), Floats{101});
  EXPECT_EQ(RunOn(one, {2}), Floats{103});
  EXPECT_EQ(one.outputs().size(), 1);
  EXPECT_EQ(RunOn(other, {5}), Floats{105});
  one.ResetState();
  EXPECT_EQ(RunOn(one, {1}), Floats{101});
}

}  // namespace
}  // namespace triga
