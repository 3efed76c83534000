#include <gtest/gtest.h>

#include "api/devices.h"
#include "ir/expression.h"
#include "ir/ops/attention.h"
#include "runtime/request.h"

namespace triga {
namespace {

/// (x [1, 2, 1, 1], past [1, 2, ?, 1]) -> (attention, the past and then x)
Model TwoHeads() {
  Model model{.inputs = {{"x"}, {"past"}}, .outputs = {{"y"}, {"present"}}};
  Builder builder(model.graph);
  const Expr x(builder, builder.Input("x", DType::kFloat32, {1, 2, 1, 1}));
  const Expr present = Concatenate({{builder, builder.Input("past", DType::kFloat32, {1, 2, kUnknown, 1})}, x}, 2);
  model.graph.outputs = {Apply(Attention{0}, {x, present, present}).id(), present.id()};
  return model;
}

TEST(GrowingState, SeldomMovesAndIsReadAsAnOrdinaryTensor) {
  const Session session(TwoHeads(), {OpenDevice("cpu")}, {.threads = 1});
  Request request(session);
  request.BindState(1, 1, {DType::kFloat32, {1, 2, 0, 1}});
  float x[2] = {};
  request.SetInput(0, {DType::kFloat32, {1, 2, 1, 1}, x});
  const void* place = nullptr;
  int moves = 0;
  std::shared_ptr<Buffer> kept;
  for (int token = 1; token <= 1000; ++token) {
    x[0] = static_cast<float>(token);
    x[1] = -x[0];
    const std::span<const TensorView> outputs = request.Run();
    ASSERT_NEAR(outputs[0].as<float>()[1], -(token + 1) / 2.0, 1e-3);
    moves += std::exchange(place, outputs[1].data) != outputs[1].data;
    if (token != 3) continue;
    EXPECT_EQ(ToFloats(request.Output(1)), (std::vector<float>{1, 2, 3, -1, -2, -3}));
    kept = request.KeepOutput(1);
  }
  EXPECT_LE(moves, 10);
  EXPECT_EQ(ToFloats({DType::kFloat32, {6}, kept->data()}), (std::vector<float>{1, 2, 3, -1, -2, -3}));
  EXPECT_EQ(request.State(1).as<float>()[1000], -1);
}

}  // namespace
}  // namespace triga
