#include <bit>

#include "formats/onnx/operators.h"
#include "ir/ops/normalization.h"
#include "ir/ops/numerical.h"
#include "ir/ops/reshaping.h"

// Operators that make a tensor from attributes, a shape or chance.
namespace triga::onnx {
namespace {

Values Constant(const Call& call) {
  if (call.attributes().size() != 1) InvalidModel("it must have exactly one attribute");
  const AttributeMessage& value = *call.attributes()[0].second;
  switch (value.kind) {
    case AttributeKind::kTensor:
    case AttributeKind::kSparseTensor:
      return {call.scope().Constant(value.tensor)};
    case AttributeKind::kInt:
      return {call.Vector(value.ints).Squeezed(0)};
    case AttributeKind::kInts:
      return {call.Vector(value.ints)};
    case AttributeKind::kFloat:
      return {call.Scalar(DType::kFloat32, value.floats[0])};
    case AttributeKind::kFloats:
      return {call.FloatVector(value.floats)};
    default:
      Unsupported("only constants of numbers are supported");
  }
}

Expr ConstantOfShape(const Call& call) {
  if (!call.Has("value")) return call.Scalar(DType::kFloat32, 0).Expanded(call[0]);
  const Expr value = call.scope().Constant(call.Attribute("value", AttributeKind::kTensor).tensor).tensor;
  return value.Reshaped({}).Expanded(call[0]);
}

Expr EyeLike(const Call& call) {
  RequireRank(call[0], 2, "the input");
  return Equal(DiagonalNumbers(call[0]), call.Vector(call.Int("k", 0))).As(call.Type("dtype", call[0].dtype()));
}

/// Uniform or standard normal float32 numbers.
Expr Noise(const Call& call, const IntList& lengths, bool normal = false) {
  Random op{normal, call.Has("seed"), std::ssize(call.builder().graph().tensors)};
  if (op.repeatable) {
    op.seed = call.node().type == "Dropout" ? call.Int("seed") : std::bit_cast<uint32_t>(call.Float("seed", 0));
  }
  return Apply(op, {call.Vector(lengths)});
}

/// RandomUniform or RandomNormal, or their Like forms, which have an input.
template <bool kNormal>
Expr ImportRandom(const Call& call) {
  const Expr like = call.Optional(0);
  const Expr noise = Noise(call, like ? like.Lengths() : call.Vector(call.IntsOf("shape")), kNormal);
  const float offset = call.Float(kNormal ? "mean" : "low", 0);
  const float scale = kNormal ? call.Float("scale", 1) : call.Float("high", 1) - offset;
  return (noise * scale + offset).As(call.Type("dtype", like ? like.dtype() : DType::kFloat32));
}

Expr Bernoulli(const Call& call) {
  return (Noise(call, call[0].Lengths()) < call[0].As(DType::kFloat32)).As(call.Type("dtype", call[0].dtype()));
}

/// The class of a sample is the number of classes whose share of [0, 1) ends at or before it.
Expr Multinomial(const Call& call) {
  const Expr shares = Apply(Softmax{}, {call[0].As(DType::kFloat32)});
  const Expr ends = Apply(Accumulate{}, {shares, call.Vector(1)});
  const Expr samples = Noise(call, {shares.Length(0), call.Count("sample_size", 1)}) * ends.Sliced(1, -1, kToEnd);
  const Expr passed = ends.Sliced(1, 0, -1).Unsqueezed(1) <= samples.Unsqueezed(2);
  return passed.As(call.Type("dtype", DType::kInt32)).Reduced(ReduceKind::kSum, 2, false);
}

Values Dropout(const Call& call) {
  const Expr x = call[0];
  const Expr training = call.Optional(2);
  if (!training || KnownNumber(training) == 0) {
    const DType mask = call.opset() < 10 ? x.dtype() : DType::kBool;
    return {x, call.Wants(1) ? call.Scalar(mask, 1).Expanded(x.Lengths()) : Expr()};
  }
  const Expr ratio =
      Where(training, call.Optional(1) ? call[1].As(DType::kFloat32) : call.Scalar(DType::kFloat32, 0.5), 0);
  const Expr kept = Noise(call, x.Lengths()) >= ratio;
  return {Where(kept, x / (1 - ratio).As(x.dtype()), 0), kept};
}

constexpr std::string_view kSeed = "A seed gives the same numbers in every run, but not those of other runtimes";

constexpr Operator kSourceOperators[] = {
    {"Bernoulli", Bernoulli, Precision::kAsGiven, kSeed},
    {"Constant", Constant},
    {"ConstantOfShape", ConstantOfShape},
    {"Dropout", Dropout},
    {"EyeLike", EyeLike},
    {"Multinomial", Multinomial, Precision::kAsGiven, kSeed},
    {"RandomNormal", ImportRandom<true>, Precision::kAsGiven, kSeed},
    {"RandomNormalLike", ImportRandom<true>, Precision::kAsGiven, kSeed},
    {"RandomUniform", ImportRandom<false>, Precision::kAsGiven, kSeed},
    {"RandomUniformLike", ImportRandom<false>, Precision::kAsGiven, kSeed},
    {"Range", [](const Call& call) { return Apply(Range{}, call.Inputs()); }, Precision::kFloat32},
};

}  // namespace

Family SourceOperators() { return {"Constants and generators", kSourceOperators}; }

}  // namespace triga::onnx
