#include "formats/tflite/lowering.h"
#include "ir/ops/movement.h"
#include "ir/ops/reshaping.h"

// Operators that read or change a shape, or make a tensor of one.
namespace triga::tflite {
namespace {

Expr ReshapeTo(const Call& call) {
  if (call.Has(1) && (call[1].shape().rank() == 1 || !call[1].shape().ranked()))
    return call[0].Reshaped(call.Vector(1));
  const std::vector<int32_t> lengths = call.Get(option::kReshapeLengths);
  // Early converters wrote the shape of a scalar as [0].
  return call[0].Reshaped(lengths == std::vector<int32_t>{0} ? Ints{} : Ints(lengths.begin(), lengths.end()));
}

Expr SqueezeAxes(const Call& call) {
  const std::vector<int32_t> axes = call.Get(option::kSqueezeAxes);
  return axes.empty() ? Apply(Squeeze{}, {call[0]}) : call[0].Squeezed(Ints(axes.begin(), axes.end()));
}

Expr BroadcastShapes(const Call& call) {
  const int64_t rank = std::max(call[0].length(0), call[1].length(0));
  if (!call[0].shape().known() || !call[1].shape().known() || rank > kMaxRank) {
    Unsupported("both shapes must have a known number of axes, {} at most", kMaxRank);
  }
  const auto widened = [&](size_t input) {
    return IntList{Ints(rank - call[input].length(0), 1), call.Vector(input)}.In(call.builder());
  };
  const Expr a = widened(0);
  return Where(Equal(a, 1), widened(1), a).As(call.Output().dtype);
}

constexpr Lowering kShapesLowerings[] = {
    {"RESHAPE", ReshapeTo, kByParts},
    {"SQUEEZE", SqueezeAxes, kByParts},
    {"EXPAND_DIMS", [](const Call& call) { return call[0].Unsqueezed(call.Vector(1)); }, kByParts},
    {"SHAPE", [](const Call& call) { return call[0].Lengths().As(call.Output().dtype); }},
    {"RANK", [](const Call& call) { return call[0].Rank().Squeezed(0).As(call.Output().dtype); }},
    {"BROADCAST_ARGS", BroadcastShapes},
    {"BROADCAST_TO", [](const Call& call) { return call[0].Expanded(call.Vector(1)); }},
    {"TILE", [](const Call& call) { return Apply(Tile{}, {call[0], call.Vector(1)}); }},
    {"FILL", [](const Call& call) { return call[1].Expanded(call.Vector(0)); }},
    {"ZEROS_LIKE", [](const Call& call) { return call[0].Filled(call[0].Lengths(), 0); }},
    {"RANGE", [](const Call& call) { return Apply(Range{}, {call[0], call[1], call[2]}); }},
};

}  // namespace

std::span<const Lowering> ShapeLowerings() { return kShapesLowerings; }

}  // namespace triga::tflite
