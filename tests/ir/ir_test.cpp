// ONNX's node tests check what the operators compute. These check what they cannot reach: partial knowledge, graphs
// from outside, and operands that no valid model has.

#include <gtest/gtest.h>

#include <random>

#include "base/clock.h"
#include "errors.h"
#include "ir/builder.h"
#include "ir/elements.h"
#include "ir/interpreter.h"
#include "ir/ops/all.h"
#include "ir/ops/rules.h"
#include "ir/shape_resolver.h"

namespace triga {
namespace {

using enum DType;

class GraphTest : public testing::Test {
 protected:
  std::string ShapeText(TensorId id) { return ToString(builder[id].shape); }

  TensorId Quantized(const Shape& shape, Quantization quantization) {
    const TensorId id = builder.Input("q", DType::kInt8, shape);
    graph[id].quantization = std::make_shared<Quantization>(std::move(quantization));
    return id;
  }

  /// x [?, ?, 384] reshaped to [batch, length, 12, 32], as a transformer's exporter writes it.
  TensorId SplitHeads(TensorId x) {
    const TensorId shape = builder.Add(Cast{kInt32}, {builder.Add(ShapeOf{}, {x})});
    const TensorId front = builder.Add(Slice{}, {shape, builder.Vector({0}), builder.Vector({2})});
    const TensorId width = builder.Add(Gather{}, {shape, builder.Vector({-1})});
    const TensorId heads = builder.Constant(Array::Of<int32_t>({1}, {12}));
    const TensorId head_size = builder.Add(Binary{BinaryKind::kDiv}, {width, heads});
    return builder.Add(Reshape{}, {x, builder.Add(Concat{}, {front, heads, head_size})});
  }

  Graph graph;
  Builder builder{graph};
};

TEST(Attributes, RoundTripAndLeaveOutDefaults) {
  for (const OpTraits* traits : AllOperators()) EXPECT_TRUE(AttributesOf(MakeOp(traits->name, {})).empty());
  const std::vector<Attribute> recurrent = {{"cell", "Gru"}, {"reverse", int64_t{1}}, {"gate.alpha", 0.5f}};
  EXPECT_TRUE(AttributesOf(MakeOp("Recurrent", recurrent)) == recurrent);
  EXPECT_EQ(MakeOp("Recurrent", recurrent).As<Recurrent>()->gate.alpha, 0.5f);
  const Op custom = Custom{"a::B", {1}, {{"x.y", Ints{1, 2}}}};
  EXPECT_EQ(MakeOp("Custom", AttributesOf(custom)).As<Custom>()->attributes.at(0).name, "x.y");
  EXPECT_ERROR(MakeOp("Conv", std::vector<Attribute>{{"groups", 1.0f}}), "wrong type");
  EXPECT_ERROR(MakeOp("Conv", std::vector<Attribute>{{"colour", 1.0f}}), "colour");
}

TEST(Values, QuantizeWithTiesToEvenAndSaturate) {
  const Quantization quantization{{1, 2}, {0, 10}, 0};
  const Array real = Array::Of<float>({2, 3}, {0.5f, 1.5f, -500, 5, NAN, INFINITY});
  int8_t stored[6];
  const TensorView view{kInt8, {2, 3}, stored, &quantization};
  ConvertValues(real.view(), view);
  EXPECT_EQ(ToInts(view), (Ints{0, 2, -128, 12, 10, 127}));
  EXPECT_EQ(ToFloats(view), (std::vector<float>{0, 2, -128, 4, 0, 234}));
}

TEST_F(GraphTest, PartlyKnownShapesReachReshapeAndResolve) {
  graph.outputs = {SplitHeads(builder.Input("x", kFloat32, {kUnknown, kUnknown, 384}))};
  EXPECT_EQ(ShapeText(graph.outputs[0]), "[?,?,12,32]");
  Validate(graph);

  const ShapeResolver resolver(graph);
  EXPECT_FALSE(resolver.NeedsValue(0));
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    EXPECT_EQ(resolver.IsResolved(id), !graph.nodes[id].op.Is<Reshape>());
  }
  EXPECT_EQ(ToString(resolver.Resolve({{{kFloat32, {2, 7, 384}}}})[graph.outputs[0]].shape), "[2,7,12,32]");
  EXPECT_ERROR(resolver.Resolve({{{kFloat32, {2, 7, 100}}}}), "must be float32[?,?,384]");

  graph[graph.inputs[0]].shape = {1, 5, 384};
  InferShapes(graph);
  EXPECT_EQ(graph.nodes.size(), 1);
  EXPECT_EQ(ShapeText(graph.outputs[0]), "[1,5,12,32]");
}

TEST_F(GraphTest, LargeConstantsAreNotLoaded) {
  bool loaded = false;
  const TensorId weights = builder.Constant(kFloat32, {100, 100}, Blob::Lazy(40000, [&] {
                                              loaded = true;
                                              return Blob();
                                            }));
  graph.outputs = {
      builder.Add(MatMul{}, {builder.Input("x", kFloat32, {kUnknown, 100}), builder.Add(Transpose{}, {weights})})};
  InferShapes(graph);
  Validate(graph);
  ShapeResolver(graph).Resolve({{{kFloat32, {3, 100}}}});
  EXPECT_FALSE(loaded);
}

TEST_F(GraphTest, MovingElementsKeepsOrRefusesQuantization) {
  const TensorId x = Quantized({2, 3}, {{1, 2}, {0, 0}, 0});
  EXPECT_EQ(builder[builder.Add(Transpose{}, {x})].quantization->axis, 1);
  EXPECT_EQ(builder[builder.Add(Reshape{}, {x, builder.Vector({1, 1, 2, 3})})].quantization->axis, 2);
  EXPECT_ERROR(builder.Add(Reshape{}, {x, builder.Vector({6})}), "cannot keep the scales");
  EXPECT_ERROR(builder.Add(Concat{}, {x, Quantized({2, 3}, {{1}, {0}})}), "same quantization");
  EXPECT_EQ(builder[builder.Add(Unary{}, {x})].dtype, kFloat32);
}

TEST_F(GraphTest, ValidateRefusesWhatBuilderNeverMakes) {
  const TensorId x = builder.Input("x", kFloat32, {4});
  const TensorId y = builder.Add(Binary{}, {x, builder.Scalar(kFloat32, 1)});
  graph.outputs = {y};
  const auto error_after = [&](FunctionRef<void(Graph&)> damage) {
    Graph copy = graph;
    damage(copy);
    return ErrorOf([&] { Validate(copy); });
  };
  EXPECT_EQ(error_after([](Graph&) {}), "");
  EXPECT_NE(error_after([](Graph& g) { g.nodes[0].inputs[1] = 99; }), "");
  EXPECT_NE(error_after([](Graph& g) { g.nodes[0].inputs.pop_back(); }), "");
  EXPECT_NE(error_after([&](Graph& g) { g.nodes[0].inputs[0] = y; }), "");
  EXPECT_NE(error_after([&](Graph& g) { g.nodes[0].outputs[0] = x; }), "");
  EXPECT_NE(error_after([&](Graph& g) { g[y].shape = {3}; }), "");
  EXPECT_NE(error_after([&](Graph& g) { g[y].dtype = static_cast<DType>(77); }), "");
  EXPECT_NE(error_after([&](Graph& g) { g[g.nodes[0].inputs[1]].shape = {4}; }), "");
  EXPECT_NE(error_after([&](Graph& g) { g[y].quantization = std::make_shared<Quantization>(); }), "");
}

TEST_F(GraphTest, IntegerDivisionIsDefinedOrNamesTheNode) {
  builder.SetOrigins({{"Div", "ratio"}});
  const TensorId divisor = builder.Input("b", kInt64, {});
  graph.outputs = {builder.Add(Binary{BinaryKind::kDiv}, {builder.Vector({INT64_MIN, -7}), divisor})};
  const auto divide_by = [&](int64_t b) { return ToInts(Interpret(graph, {{{kInt64, {}, &b}}})[0].view()); };
  EXPECT_EQ(divide_by(-1), (Ints{INT64_MIN, 7}));
  EXPECT_ERROR(divide_by(0), "Div \"ratio\": integer division by zero");
}

TEST_F(GraphTest, BranchThatCannotRunFailsOnlyIfTaken) {
  const auto branch = [](bool squeezes) {
    auto body = std::make_shared<Graph>();
    Builder inner(*body);
    const TensorId x = inner.Input("x", kFloat32, Shape::Unranked());
    body->outputs = {squeezes ? inner.Add(Squeeze{}, {x, inner.Vector({0})}) : x};
    return body;
  };
  const TensorId condition = builder.Input("c", kBool, {});
  const TensorId pair = builder.Constant(Array::Of<float>({2}, {1, 2}));
  graph.outputs = {builder.Add(If{branch(true), branch(false)}, {condition, pair})};
  InferShapes(graph);
  Validate(graph);
  const auto run = [&](bool taken) { return ToFloats(Interpret(graph, {{{kBool, {}, &taken}}})[0].view()); };
  EXPECT_EQ(run(false), (std::vector<float>{1, 2}));
  EXPECT_ERROR(run(true), "cannot be squeezed");
}

TEST_F(GraphTest, LoopCarriesValuesThatGrowAndCanBeCancelled) {
  auto body = std::make_shared<Graph>();
  Builder inner(*body);
  const TensorId turn = inner.Input("turn", kInt64, {1});
  const TensorId going = inner.Input("going", kBool, {});
  body->outputs = {going, inner.Add(Concat{}, {inner.Input("list", kInt64, Shape::Unranked()), turn}), turn};
  graph.outputs =
      builder.Add(Loop{body, 1}, {builder.Input("turns", kInt64, {}), triga::kNone, builder.Vector({9})}, 2);
  InferShapes(graph);
  EXPECT_EQ(ShapeText(graph.outputs[0]), "[?]");

  int64_t turns = 3;
  const std::vector<TensorView> inputs = {{kInt64, {}, &turns}};
  EXPECT_EQ(ToInts(Interpret(graph, inputs)[0].view()), (Ints{9, 0, 1, 2}));
  turns = 0;
  EXPECT_EQ(ToString(Interpret(graph, inputs)[1].view()), "int64[0,1]");
  turns = INT64_MAX;
  Cancellation cancellation;
  cancellation.SetDeadline(Now() + 0.01);
  EXPECT_NE(ErrorOf([&] { Interpret(graph, inputs, &cancellation); }), "");
}

/// Small operands and attributes, most of which no operator accepts.
class RandomCalls {
 public:
  int64_t Pick(std::initializer_list<int64_t> choices) { return choices.begin()[engine_() % choices.size()]; }

  Op MakeAttributes(std::string_view name) {
    const Ints kernel(Pick({1, 1, 2}), Pick({1, 2}));
    const auto list = [&](std::initializer_list<int64_t> choices) { return Ints(kernel.size(), Pick(choices)); };
    const std::vector<Attribute> candidates = {{"axis", Pick({-1, 0, 1, 2})},
                                               {"batch_axes", Pick({0, 0, 1})},
                                               {"groups", Pick({1, 1, 2, 0})},
                                               {"kernel", kernel},
                                               {"strides", list({1, 2})},
                                               {"dilations", list({1, 2})},
                                               {"pads_before", list({0, 1, 3, -1})},
                                               {"pads_after", list({0, 1})},
                                               {"ceil_mode", Pick({0, 1})},
                                               {"keep_axes", Pick({0, 1})},
                                               {"zero_copies", Pick({0, 1})},
                                               {"transpose_b", Pick({0, 1})},
                                               {"antialias", Pick({0, 1})},
                                               {"cell", "Rnn"},
                                               {"interpolation", Pick({0, 1}) ? "Cubic" : "Nearest"},
                                               {"mode", Pick({0, 1}) ? "Reflect" : "Constant"}};
    std::vector<Attribute> attributes;
    for (const Attribute& candidate : candidates) {
      const auto [known, is_new] = accepted_.try_emplace(std::string(name) + candidate.name);
      if (is_new) known->second = ErrorOf([&] { MakeOp(name, {&candidate, 1}); }).empty();
      if (known->second) attributes.push_back(candidate);
    }
    return MakeOp(name, attributes);
  }

  Array MakeOperand(DType dtype, int64_t rank) {
    Shape shape;
    while (shape.rank() < rank) shape.push_back(Pick({0, 1, 1, 2, 2, 2, 2, 4}));
    return MakeOperand(dtype, shape);
  }

  /// Operands of the right types and shapes, for the operators that chance would never satisfy. Otherwise none.
  std::vector<Array> MakeFittingOperands(std::string_view name) {
    std::vector<Array> operands;
    if (name == "ReadFrame") operands.push_back(MakeOperand(DType::kUint8, Shape{Pick({1, 2}), Pick({1, 4}), 3}));
    if (name == "RoiAlign") {
      operands.push_back(MakeOperand(DType::kFloat32, Shape{2, Pick({1, 2}), 4, 2}));
      operands.push_back(MakeOperand(DType::kFloat32, Shape{1, 4}));
      operands.push_back(MakeOperand(kInt64, Shape{1}));
    }
    if (name == "Append") {
      operands.push_back(MakeOperand(DType::kFloat32, Shape{1, 2, Pick({0, 2}), 2}));
      operands.push_back(MakeOperand(DType::kFloat32, Shape{1, 2, 1, 2}));
      for (int list = 0; list < 2; ++list) operands.push_back(MakeOperand(kInt64, Shape{1}));
    }
    if (name == "BlockMatMul") {
      operands.push_back(MakeOperand(DType::kFloat32, Shape{2, Pick({3, 4})}));
      operands.push_back(MakeOperand(DType::kUint8, Shape{2, 1, 2}));
      operands.push_back(MakeOperand(DType::kFloat32, Shape{2, 1}));
    }
    return operands;
  }

  Array MakeOperand(DType dtype, const Shape& shape) {
    Ints values(shape.elements());
    for (int64_t& value : values) value = Pick({0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, -1, -1, -2, INT64_MIN, INT64_MAX});
    Array operand(dtype, shape);
    CastElements({kInt64, shape, values.data()}, operand.view());
    return operand;
  }

  /// `shape` with some of what it says forgotten.
  Shape Blur(Shape shape) {
    for (int axis = 0; axis < shape.rank(); ++axis) shape[axis] = Pick({shape[axis], shape[axis], kUnknown});
    return Pick({0, 0, 0, 1}) ? Shape::Unranked() : shape;
  }

 private:
  std::mt19937 engine_{1};
  std::map<std::string, bool> accepted_;
};

TEST(Operators, RunOrRefuseAnyOperandsAndNeverClaimTooMuch) {
  RandomCalls random;
  for (const OpTraits* traits : AllOperators()) {
    if (MakeOp(traits->name, {}).dynamic() && traits->reads == Reads::kStorage) continue;
    if (traits->name == "Precompiled") continue;  // Only its own device can run it.
    int runs = 0;
    for (int attempt = 0; attempt < (runs == 0 ? 20000 : 1000); ++attempt) {
      const Op op = random.MakeAttributes(traits->name);
      const auto dtype = static_cast<DType>(random.Pick({1, 1, 1, 2, 3, 4, 5, 8, 10, 12}));
      const int64_t rank = random.Pick({0, 1, 2, 3, 3, 4});
      const int64_t count = std::min<int64_t>(traits->most_inputs, traits->required_inputs + random.Pick({0, 0, 1, 2}));
      Graph graph;
      Builder builder(graph);
      std::vector<Array> arrays = attempt % 2 ? random.MakeFittingOperands(traits->name) : std::vector<Array>();
      for (size_t index = arrays.size(); index < count; ++index) {
        const bool is_list = IsShapeOperand(op, index) || random.Pick({0, 0, 0, 1});
        arrays.push_back(
            random.MakeOperand(is_list ? kInt64 : dtype, is_list ? 1 : random.Pick({rank, rank, rank, rank - 1})));
      }
      std::vector<TensorView> inputs;
      for (const Array& array : arrays) {
        inputs.push_back(array.view());
        builder.Input("", inputs.back().dtype, inputs.back().shape);
      }
      TensorView exact;
      bool small = false;
      ErrorOf([&] {
        InferNode({op}, inputs, {&exact, 1});
        small = exact.shape.elements() < 10000;
      });
      if (!small) continue;

      for (const TensorId input : graph.inputs) graph[input].shape = random.Blur(graph[input].shape);
      ASSERT_EQ(ErrorOf([&] { graph.outputs = {builder.Add(op, graph.inputs)}; }), "") << traits->name;
      if (graph.nodes.empty()) continue;
      ASSERT_TRUE(Compatible(graph[graph.outputs[0]].shape, exact.shape)) << traits->name;
      runs += ErrorOf([&] { Interpret(graph, inputs); }).empty();
    }
    EXPECT_GT(runs, 0) << traits->name;
  }
}

}  // namespace
}  // namespace triga
