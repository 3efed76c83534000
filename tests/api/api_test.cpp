#include <gtest/gtest.h>

#include <cstring>
#include <functional>

#include "api/allocations.h"
#include "api/packages.h"
#include "triga/triga.hpp"

namespace triga {
namespace {

using Floats = std::vector<float>;

Tensor Vector(const Floats& values) { return MakeTensor(values.data(), values.size(), {std::ssize(values)}); }

Floats FloatsOf(const Tensor& tensor) {
  return {DataOf<float>(tensor), DataOf<float>(tensor) + tensor.size / sizeof(float)};
}

Options OnCpu() { return std::move(Options().AddDevice("cpu").SetThreads(1)); }

/// Expects `action` to fail with `status`, and gives the message.
std::string FailureOf(triga_status status, const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.status(), status) << error.what();
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return "";
}

std::string Refusal(const std::function<void()>& action) { return FailureOf(TRIGA_INVALID_ARGUMENT, action); }

TEST(MatMulApi, RunsInImportedMemoryAndAllocatesNothingOnceWarm) {
  MatMul matmul(OnCpu());
  EXPECT_EQ(Refusal([&] { matmul.Describe(1); }), "B has not been set");
  const Floats b = {1, 2, 3, 4, 5, 6};
  MatMul::Operands operands = matmul.SetB(MakeTensor(b.data(), b.size(), {2, 3})).Describe(1);
  Tensor& a = operands.a;
  Tensor& c = operands.c;
  EXPECT_EQ(Refusal([&] { matmul.Run(a, c); }), "A has no data");

  const Buffer memory = Buffer::Allocate(a.size + c.size);
  const Buffer imported = Buffer::Import(memory.descriptor(), memory.size());
  matmul.AddBuffer(imported);
  auto* values = static_cast<float*>(imported.data());
  a.data = values;
  EXPECT_EQ(Refusal([&] { matmul.Run(a, c); }), "C has no data");
  c.data = values + 2;
  matmul.Run(a, c);
  values[0] = 1;
  values[1] = 10;
  const size_t before = AllocationsSoFar();
  matmul.Run(a, c);
  EXPECT_EQ(AllocationsSoFar(), before);
  EXPECT_EQ(FloatsOf(c), (Floats{41, 52, 63}));

  Refusal([&] { MatMul(OnCpu(), 7); });
  EXPECT_EQ(triga_matmul_run(matmul.get(), nullptr, &c), TRIGA_INVALID_ARGUMENT);
  EXPECT_EQ(triga_matmul_set_b(nullptr, &a), TRIGA_INVALID_ARGUMENT);
}

class Accumulator : public testing::Test {
 protected:
  Accumulator() { request.SetInput(0, Vector(x)).SetInput(1, Vector(total)); }

  const Floats x = {1, 2};
  const Floats total = {10, 20};
  const Session session{packages::Accumulator(), OnCpu()};
  Request request{session};
};

TEST_F(Accumulator, DescribesItself) {
  const triga_tensor_info& input = *session.Inputs().at(1);
  EXPECT_STREQ(input.name, "total");
  EXPECT_STREQ(triga_dtype_name(input.dtype), "float32");
  EXPECT_EQ(std::vector(input.shape, input.shape + input.rank), std::vector<int64_t>{-1});
  EXPECT_EQ(session.FindOutput("chosen"), 2);
  EXPECT_EQ(session.Labels(), std::vector<std::string>({"cat", "dog"}));
  EXPECT_EQ(session.Metadata().at("name"), "accumulator");
  ASSERT_EQ(session.Placement().size(), 1);
  EXPECT_EQ(session.Placement()[0].device, "cpu");
  EXPECT_EQ(Refusal([&] { session.FindInput("y"); }), R"(the model has no input "y"; it has "x", "total")");
}

TEST_F(Accumulator, RunsAfterItsSessionIsClosed) {
  Request orphan(Session(packages::Accumulator(), OnCpu()));
  EXPECT_EQ(FloatsOf(orphan.SetInput(0, Vector(x)).SetInput(1, Vector(total)).Run().Output(2)), Floats({33, 66}));
}

TEST_F(Accumulator, RunsInAPipelineAfterItsSessionIsClosed) {
  Pipeline pipeline(Session(packages::Accumulator(), OnCpu()), 2);
  pipeline.Submit({Vector(x), Vector(total)});
  pipeline.Submit({Vector(total), Vector(total)});
  EXPECT_EQ(pipeline.pending(), pipeline.depth());
  EXPECT_TRUE(pipeline.Wait(1e300));
  EXPECT_EQ(FloatsOf(pipeline.Take().Output(0)), Floats({11, 22}));
  EXPECT_EQ(Refusal([&] { pipeline.Output(3); }), "there is no output 3; the model has 3");
  EXPECT_EQ(FloatsOf(pipeline.Take().Output(0)), Floats({20, 40}));
  pipeline.Submit({Vector(x), Vector(x)});
  Refusal([&] { pipeline.Output(0); });
  EXPECT_EQ(triga_pipeline_submit(pipeline.get(), nullptr, 2), TRIGA_INVALID_ARGUMENT);
  EXPECT_EQ(triga_pipeline_take(nullptr), TRIGA_INVALID_ARGUMENT);
}

TEST(Pipeline, CancelsEndlessRunsAndDoesSoWhenDestroyed) {
  const int64_t endless = INT64_MAX;
  const int64_t three = 3;
  Pipeline pipeline(Session(packages::Counter(), OnCpu()));
  pipeline.Submit({MakeTensor(&endless, 1, {})});
  EXPECT_FALSE(pipeline.Wait(0));
  pipeline.Cancel();
  EXPECT_EQ(FailureOf(TRIGA_CANCELLED, [&] { pipeline.Take(); }), "the run was cancelled");
  pipeline.Submit({MakeTensor(&three, 1, {})});
  pipeline.Submit({MakeTensor(&endless, 1, {})});
  EXPECT_EQ(*DataOf<int64_t>(pipeline.Take().Output(0)), 3);
}

TEST_F(Accumulator, AllocatesNothingInASteadyRun) {
  const Floats large = {500, -500};
  const Tensor inputs[] = {Vector(x), Vector(large)};
  const Tensor initial = Vector(total);
  request.BindState(0, 1, &initial);
  const auto run_both_branches = [&] {
    for (const Tensor& input : inputs) request.ResetState().SetInput(0, input).Run().Run().Output(2);
  };
  const size_t at_first = AllocationsSoFar();
  run_both_branches();
  const size_t when_warm = AllocationsSoFar();
  for (int round = 0; round < 10; ++round) run_both_branches();
  EXPECT_EQ(AllocationsSoFar(), when_warm);
  EXPECT_GT(when_warm, at_first);
}

TEST_F(Accumulator, WritesToTheCallersMemoryOrSaysHowMuchItNeeds) {
  Floats sum(2);
  request.SetOutputMemory(0, sum.data(), 4);
  EXPECT_EQ(Refusal([&] { request.Run(); }), R"(output "sum": it needs 8 bytes, but the memory given for it has 4)");
  EXPECT_EQ(request.SetOutputMemory(0, sum.data(), 8).Run().Output(0).data, sum.data());
  EXPECT_EQ(sum, Floats({11, 22}));
  EXPECT_EQ(Refusal([&] { request.SetInput(0, Vector(sum)).Run(); }),
            R"(the memory for output "sum" overlaps an input or another output)");
  EXPECT_EQ(FloatsOf(request.SetOutputMemory(0, nullptr, 0).Run().Output(0)), Floats({21, 42}));
}

TEST_F(Accumulator, TakesItsOwnOutputAsAnInput) {
  request.Run();
  for (int run = 0; run < 3; ++run) request.SetInput(1, request.Output(2)).Run();
  EXPECT_EQ(FloatsOf(request.Output(0)), Floats({207, 414}));
}

TEST_F(Accumulator, LeavesAKeptOutputAlone) {
  const Buffer kept = request.Run().KeepOutput(0);
  request.SetInput(0, Vector(total)).Run().Run();
  EXPECT_EQ(static_cast<const float*>(kept.data())[1], 22);
}

TEST_F(Accumulator, ReadsAMisalignedInput) {
  char bytes[12];
  Tensor input = Vector(total);
  input.data = std::memcpy(bytes + 1 + reinterpret_cast<uintptr_t>(bytes) % 2, total.data(), input.size);
  EXPECT_EQ(FloatsOf(request.SetInput(0, input).Run().Output(0)), Floats({20, 40}));
}

TEST_F(Accumulator, RunsInSharedBuffers) {
  const Buffer shared = Buffer::Allocate(64);
  auto* floats = static_cast<float*>(shared.data());
  floats[0] = floats[1] = 5;
  {
    const Buffer imported = Buffer::Import(shared.descriptor(), 64);
    const auto* same = static_cast<const float*>(imported.data());
    request.SetInput(0, MakeTensor(same, 2, {2}), imported).SetOutputBuffer(0, imported, 32, 32);
  }
  request.Run();
  EXPECT_EQ(Floats(floats + 8, floats + 10), Floats({15, 25}));
  const std::string outside = "the tensor's 8 bytes do not lie within the buffer, which has 64";
  EXPECT_EQ(Refusal([&] { request.SetInput(0, Vector(x), shared); }), outside);
  EXPECT_EQ(Refusal([&] { request.SetOutputBuffer(0, shared, 60, 8); }), outside);
}

TEST_F(Accumulator, RefusesBadArgumentsAndStaysUsable) {
  const auto with = [&](const std::function<void(Tensor&)>& change) {
    Tensor input = Vector(x);
    change(input);
    return Refusal([&] { request.SetInput(0, input); });
  };
  EXPECT_EQ(with([](Tensor& t) { t.dtype = 99; }), R"(input "x": 99 is no triga_dtype)");
  EXPECT_EQ(with([](Tensor& t) { t.rank = 13; }), R"(input "x": the rank is 13, but must be from 0 to 12)");
  EXPECT_EQ(with([](Tensor& t) { t.shape[0] = -1; }), R"(input "x": the shape [-1] has a negative length)");
  EXPECT_EQ(with([](Tensor& t) { t.shape[0] = 3; }), R"(input "x": float32[3] has 12 bytes, but 8 are given)");
  EXPECT_EQ(with([](Tensor& t) { t.data = nullptr; }), R"(input "x" has no data)");
  EXPECT_EQ(with([](Tensor& t) { t.dtype = TRIGA_INT32; }), R"(input "x" is int32[2], but the model takes float32[?])");
  EXPECT_EQ(Refusal([&] { request.SetInput(2, Vector(x)); }), "there is no input 2; the model has 2");
  EXPECT_EQ(Refusal([&] { request.Output(0); }), "there are no outputs until a run has succeeded");
  EXPECT_EQ(Refusal([&] { request.SetTimeout(-1); }).find("the timeout is -1"), 0);
  EXPECT_EQ(Refusal([&] { Options().SetPriority(3); }), "3 is no triga_priority");
  EXPECT_EQ(Refusal([&] { Check(triga_request_run(nullptr)); }), "`request` is NULL");
  EXPECT_EQ(triga_session_input(session.get(), 2), nullptr);
  EXPECT_EQ(FloatsOf(request.Run().Output(1)), Floats{22});
}

TEST_F(Accumulator, StartsTheNextRunFromACallback) {
  const Tensor initial = Vector(total);
  request.BindState(0, 1, &initial);
  static constexpr auto kAgain = [](void* left, triga_request* done, triga_status status) {
    EXPECT_EQ(status, TRIGA_OK);
    EXPECT_EQ(triga_request_wait(done), TRIGA_INVALID_ARGUMENT);
    auto& [runs, callback] = *static_cast<std::pair<int, triga_run_callback>*>(left);
    if (--runs > 0) Check(triga_request_run_async(done, callback, left));
  };
  std::pair<int, triga_run_callback> left = {5, kAgain};
  EXPECT_EQ(FloatsOf(request.RunAsync(kAgain, &left).Wait().State(1)), Floats({15, 30}));
}

class Counter : public testing::Test {
 protected:
  Counter() { request.SetInput(0, MakeTensor(&turns, 1, {})); }
  void TearDown() override {
    turns = 3;
    EXPECT_EQ(*DataOf<int64_t>(request.SetTimeout(0).Run().Output(0)), 3);
  }

  int64_t turns = INT64_MAX;
  const Session session{packages::Counter(), OnCpu()};
  Request request{session};
};

TEST_F(Counter, EndsAtItsDeadline) {
  EXPECT_NE(FailureOf(TRIGA_CANCELLED, [&] { request.SetTimeout(0.01).Run(); }).find("deadline"), std::string::npos);
}

TEST_F(Counter, IsCancelledFromAnotherThread) {
  request.RunAsync();
  EXPECT_EQ(Refusal([&] { request.ClearInputs(); }), "the request is running; wait for it, or use another");
  request.Cancel();
  EXPECT_NE(FailureOf(TRIGA_CANCELLED, [&] { request.Wait(); }).find("cancelled"), std::string::npos);
}

TEST_F(Counter, IsCancelledByBeingDestroyed) {
  triga_status status = TRIGA_OK;
  const auto record = [](void* to, triga_request*, triga_status given) { *static_cast<triga_status*>(to) = given; };
  Request(session).SetInput(0, MakeTensor(&turns, 1, {})).RunAsync(record, &status);
  EXPECT_EQ(status, TRIGA_CANCELLED);
}

/// y = gain * x + how often the node has run before. Its user data counts the states that exist.
struct GainOp {
  struct State {
    int* alive;
    float runs = 0;
  };

  static const char* Infer(void*, const triga_custom_node*, const Tensor* inputs, Tensor* outputs) {
    outputs[0] = inputs[0];
    return inputs[0].shape[0] == 0 ? "it needs an element" : nullptr;
  }
  static const char* Create(void* alive, const triga_custom_node*, void** state) {
    *state = new State{&++*static_cast<int*>(alive)};
    return nullptr;
  }
  static const char* Run(void* state, const triga_custom_node* node, const Tensor* inputs, const Tensor* outputs) {
    const float gain = *static_cast<const float*>(node->attributes[0].values);
    *static_cast<float*>(outputs[0].data) = gain * *DataOf<float>(inputs[0]) + static_cast<State*>(state)->runs++;
    return nullptr;
  }
  static void Destroy(void* state) { --*std::unique_ptr<State>(static_cast<State*>(state))->alive; }
};

TEST(CustomOp, KeepsStateForEachRequestAndNamesItsNodeInErrors) {
  int alive = 0;
  const triga_custom_op op = {sizeof op,      "test::Op",  &alive,         GainOp::Infer,
                              GainOp::Create, GainOp::Run, GainOp::Destroy};
  const Floats x = {2};
  {
    const Session session(packages::CustomNode(), OnCpu().AddCustomOp(op));
    Request one(session);
    Request other(session);
    EXPECT_EQ(FloatsOf(one.SetInput(0, Vector(x)).Run().Run().Output(0)), Floats{6});
    EXPECT_EQ(FloatsOf(other.SetInput(0, Vector(x)).Run().Output(0)), Floats{5});
    EXPECT_EQ(FloatsOf(one.ResetState().Run().Output(0)), Floats{5});
    EXPECT_EQ(Refusal([&] { one.SetInput(0, Vector({})).Run(); }), R"(Test "node": it needs an element)");
    EXPECT_EQ(alive, 2);
  }
  EXPECT_EQ(alive, 0);
  EXPECT_EQ(Refusal([&] { OnCpu().AddCustomOp(op).AddCustomOp(op); }),
            "the custom operator test::Op is registered twice");
  EXPECT_NE(
      FailureOf(TRIGA_UNSUPPORTED, [] { const Session lacking(packages::CustomNode(), OnCpu()); }).find("test::Op"),
      std::string::npos);
}

}  // namespace
}  // namespace triga
