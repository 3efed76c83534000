#include <algorithm>

#include "formats/onnx/attribute_names.h"
#include "formats/onnx/operators.h"
#include "ir/ops/indexing.h"
#include "ir/ops/movement.h"
#include "ir/ops/reshaping.h"

namespace triga::onnx {
namespace {

Expr ImportShape(const Call& call) {
  if (!call.Has("start") && !call.Has("end")) return call[0].Lengths();
  return call[0].Lengths(call.Int("start", 0), call.Int("end", kToEnd));
}

Expr ImportReshape(const Call& call) {
  const Expr lengths = call.InputOrInts(1, "shape");
  bool zero_copies = !call.Flag("allowzero");
  if (lengths && lengths.constant()) {
    const Ints values = ToInts(lengths.tensor().view());
    zero_copies &= std::count(values.begin(), values.end(), 0) > 0;
  }
  return Apply(Reshape{zero_copies}, {call[0], lengths});
}

Expr Flatten(const Call& call) {
  const Expr x = call[0];
  const int64_t axis = call.Int("axis", 1);
  if (x.shape().ranked() && axis != x.rank()) x.shape().Axis(axis);
  const Expr rows = Product(x.Lengths(0, axis));
  const Expr columns = Product(x.Lengths(axis, kToEnd));
  return x.Reshaped({KnownNumber(columns) > 0 && !rows.constant() ? IntList(-1) : rows, columns});
}

Expr ImportSqueeze(const Call& call) {
  const Expr axes = call.InputOrInts(1, "axes");
  return Apply(Squeeze{}, {call[0], axes && axes.shape().elements() == 0 ? Expr() : axes});
}

Expr ImportSlice(const Call& call) {
  return Apply(Slice{}, {call[0], call.InputOrInts(1, "starts"), call.InputOrInts(2, "ends"),
                         call.InputOrInts(3, "axes"), call.Optional(4)});
}

Expr ImportConcat(const Call& call) {
  Exprs parts = call.Inputs();
  // PyTorch lets an empty vector stand for an empty tensor of any shape.
  const auto is_placeholder = [](Expr part) { return part.shape() == Shape{0}; };
  if (!std::all_of(parts.begin(), parts.end(), is_placeholder)) std::erase_if(parts, is_placeholder);
  return Concatenate(parts, call.opset() < 4 ? call.Int("axis", 1) : call.Int("axis"));
}

Values ImportSplit(const Call& call) {
  const Expr x = call[0];
  const int64_t axis = call.Int("axis", 0);
  const auto count = static_cast<int64_t>(call.outputs());
  const int64_t length = x.length(axis);
  if (count == 0) return {};
  Expr sizes = call.InputOrInts(1, "split");
  if (!sizes || sizes.shape().elements() == 0) {
    if (call.opset() < 18 && length != kUnknown && length % count != 0) {
      InvalidModel("axis {} of {} does not divide into {} equal parts", axis, x.shape(), count);
    }
    const Expr size = (x.Length(axis) + static_cast<double>(count - 1)) / static_cast<double>(count);
    return ValuesOf(Pieces(x, axis, Exprs(count, size)));
  }
  if (sizes.length(0) != kUnknown && sizes.length(0) != count) {
    InvalidModel("it has {} outputs but {} sizes", count, sizes.length(0));
  }
  return ValuesOf(Pieces(x, axis, sizes, count));
}

Expr ImportPad(const Call& call) {
  const Expr x = call[0];
  Expr pads = call.InputOrInts(1, call.opset() < 2 ? "paddings" : "pads");
  if (const Expr axes = call.Optional(3)) {
    const Expr some = pads.Reshaped({2, axes.Lengths()});
    pads = Apply(ScatterElements{1}, {pads.Filled({2, x.Rank()}, 0), axes.Expanded(some.Lengths()), some}).Reshaped(-1);
  }
  Expr value = call.Has("value") ? x.Scalar(call.Float("value", 0)) : call.Optional(2);
  if (value && (value.shape().elements() == 0 || KnownNumber(value) == 0)) value = {};
  const auto mode = call.Choice("mode", kPadModes);
  return Apply(Pad{mode}, {x, pads, value});
}

Expr CenterCropPad(const Call& call) {
  const Expr x = call[0];
  const Expr axes = call.Has("axes") ? call.Vector(call.IntsOf("axes")) : Iota(x.Rank());
  const Expr growth = Apply(ScatterElements{}, {x.Lengths(), axes, call[1].As(DType::kInt64)}) - x.Lengths();
  const Expr before = growth / 2;
  return Apply(Pad{}, {x, call.Vector({before, growth - before})});
}

/// Whether the channels are ordered as [channel, row, column], not as [row, column, channel].
bool ChannelIsOutermost(const Call& call) {
  RequireRank(call[0], 4, "the input");
  return call.Choice<bool>("mode", {{"DCR", false}, {"CRD", true}});
}

Expr DepthToSpace(const Call& call) {
  const Expr x = call[0];
  const int64_t block = call.Count("blocksize");
  const Expr side = call.Vector(block);
  const Expr channels = x.Length(1) / (side * side);
  const Expr moved =
      ChannelIsOutermost(call)
          ? x.Reshaped({x.Length(0), channels, block, block, x.Length(2), x.Length(3)}).Transposed({0, 1, 4, 2, 5, 3})
          : x.Reshaped({x.Length(0), block, block, channels, x.Length(2), x.Length(3)}).Transposed({0, 3, 4, 1, 5, 2});
  return moved.Reshaped({x.Length(0), channels, x.Length(2) * side, x.Length(3) * side});
}

Expr SpaceToDepth(const Call& call) {
  const Expr x = call[0];
  const Ints order = ChannelIsOutermost(call) ? Ints{0, 1, 3, 5, 2, 4} : Ints{0, 3, 5, 1, 2, 4};
  const Expr side = call.Vector(call.Count("blocksize"));
  const Expr rows = x.Length(2) / side;
  const Expr columns = x.Length(3) / side;
  const Expr moved = x.Reshaped({x.Length(0), x.Length(1), rows, side, columns, side}).Transposed(order);
  return moved.Reshaped({x.Length(0), x.Length(1) * side * side, rows, columns});
}

constexpr Operator kShapeOperators[] = {
    {"CenterCropPad", CenterCropPad},
    {"Concat", ImportConcat},
    {"DepthToSpace", DepthToSpace},
    {"Expand", [](const Call& call) { return call[0].Expanded(call[1]); }},
    {"Flatten", Flatten},
    {"Identity", [](const Call& call) { return Values{call.value(0)}; }},
    {"Pad", ImportPad},
    {"Reshape", ImportReshape},
    {"Shape", ImportShape},
    {"Size", [](const Call& call) { return Product(call[0].Lengths()).Squeezed(0); }},
    {"Slice", ImportSlice},
    {"SpaceToDepth", SpaceToDepth},
    {"Split", ImportSplit},
    {"Squeeze", ImportSqueeze},
    {"Tile", [](const Call& call) { return Apply(Tile{}, call.Inputs()); }},
    {"Transpose", [](const Call& call) { return Apply(Transpose{call.IntsOf("perm")}, {call[0]}); }},
    {"Unsqueeze", [](const Call& call) { return Apply(Unsqueeze{}, {call[0], call.InputOrInts(1, "axes")}); }},
};

}  // namespace

Family ShapeOperators() { return {"Shapes and movement", kShapeOperators}; }

}  // namespace triga::onnx
