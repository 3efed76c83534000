#include "analysis/conform/cases.h"
#include "ir/ops/all.h"

namespace triga::conform {
namespace {

const Shape kMovedShape = {2, 5, 6, 7};

/// An operator on one input, followed by constant lists of integers.
void AddWithLists(CaseList& list, std::string_view variant, const Op& op, const Shape& x,
                  const std::vector<Ints>& lists) {
  list.Add(fmt::format("{}{}{}", op.name(), variant.empty() ? "" : " ", variant), kEveryKind, [&](CaseBuilder& c) {
    std::vector<TensorId> inputs = {c.Input(x, {-50, 50})};
    for (const Ints& values : lists) inputs.push_back(c.Vector(values));
    c.Add(op, std::move(inputs));
  });
}

void AddRegularMoves(CaseList& list) {
  AddWithLists(list, "to channels-last", Transpose{{0, 2, 3, 1}}, kMovedShape, {});
  AddWithLists(list, "of heads", Transpose{{0, 2, 1, 3}}, kMovedShape, {});
  AddWithLists(list, "of six axes", Transpose{{0, 1, 4, 2, 5, 3}}, {1, 2, 2, 3, 4, 5}, {});
  AddWithLists(list, "reversing", Transpose{}, {17, 9}, {});
  AddWithLists(list, "of channels", Slice{}, kMovedShape, {{2}, {6}, {3}});
  AddWithLists(list, "with steps", Slice{}, kMovedShape, {{-1, 1}, {-100, 100}, {1, 2}, {-2, 3}});
  AddWithLists(list, "", Expand{}, {5, 1, 3}, {{2, 1, 4, 3}});
  AddWithLists(list, "", Tile{}, {2, 3, 4}, {{2, 1, 3}});
  AddWithLists(list, "", Reshape{}, kMovedShape, {{10, -1}});
  AddWithLists(list, "of any length", Reshape{true}, {kUnknown, 6}, {{0, 2, 3}});
  AddWithLists(list, "", Squeeze{}, {3, 1, 4}, {{1}});
  AddWithLists(list, "", Unsqueeze{}, {3, 4}, {{0, -1}});
  for (const PadMode mode :
       {PadMode::kConstant, PadMode::kEdge, PadMode::kReflect, PadMode::kSymmetric, PadMode::kWrap}) {
    AddWithLists(list, ToString(mode), Pad{mode}, kMovedShape, {{0, 1, 2, 0, 0, 3, 0, 1}});
  }
  list.Add("Pad with a value, cropping too", kFloats,
           [](CaseBuilder& c) { c.Add(Pad{}, {c.Input({4, 5}), c.Vector({-1, 2, 1, -2}), c.Constant({}, {1, 2})}); });
  list.Add("Concat of channels", kEveryKind, [](CaseBuilder& c) {
    c.Add(Concat{3}, {c.Input(kMovedShape), c.Input({2, 5, 6, 1}), c.Constant({2, 5, 6, 16})});
  });
  list.Add("Concat of any length", kEveryKind,
           [](CaseBuilder& c) { c.Add(Concat{1}, {c.Input({2, kUnknown, 4}), c.Input({2, 1, 4})}); });
}

void AddIndexing(CaseList& list) {
  const auto indices = [](CaseBuilder& c, const Shape& shape, double length) {
    return c.Input(DType::kInt64, shape, {-length, length - 1});
  };
  list.Add("Gather of embeddings", kEveryKind,
           [&](CaseBuilder& c) { c.Add(Gather{}, {c.Constant({70, 24}, {-50, 50}), indices(c, {2, kUnknown}, 70)}); });
  list.Add("Gather on an inner axis", kEveryKind,
           [](CaseBuilder& c) { c.Add(Gather{2}, {c.Input(kMovedShape, {-50, 50}), c.Vector({5, 0, -2})}); });
  list.Add("Gather in batches", kFloats,
           [&](CaseBuilder& c) { c.Add(Gather{1, 1}, {c.Input({3, 6, 4}), indices(c, {3, 2}, 6)}); });
  list.Add("GatherElements", kFloats,
           [&](CaseBuilder& c) { c.Add(GatherElements{1}, {c.Input({3, 6, 4}), indices(c, {3, 2, 4}, 6)}); });
  list.Add("GatherND", kFloats,
           [&](CaseBuilder& c) { c.Add(GatherND{}, {c.Input({5, 5, 3}), indices(c, {4, 2}, 5)}); });
  for (const ScatterUpdate update : {ScatterUpdate::kReplace, ScatterUpdate::kAdd, ScatterUpdate::kMax}) {
    // No place is named twice, since which update would win is not defined.
    list.Add(fmt::format("ScatterElements {}", update), kFloats, [&](CaseBuilder& c) {
      c.Add(ScatterElements{1, update}, {c.Input({3, 6}), indices(c, {3, 1}, 6), c.Input({3, 1})});
    });
    list.Add(fmt::format("ScatterND {}", update), kFloats, [&](CaseBuilder& c) {
      c.Add(ScatterND{update}, {c.Input({5, 4}), c.Constant(Array::Of<int64_t>({2, 1}, {3, 0})), c.Input({2, 4})});
    });
  }
}

void AddResizes(CaseList& list) {
  using enum Interpolation;
  const auto add = [&](Interpolation interpolation, Coordinates coordinates, const Ints& sizes) {
    const Resize resize{{1, 2}, interpolation, coordinates, NearestRounding::kFloor};
    list.Add(fmt::format("Resize {} {} to {}", interpolation, coordinates, Join(sizes, "x")), kReals,
             [&](CaseBuilder& c) { c.Add(resize, {c.Input({1, 4, 6, 9}), c.Vector(sizes)}); });
  };
  add(kNearest, Coordinates::kAsymmetric, {8, 12});
  add(kLinear, Coordinates::kHalfPixel, {8, 12});
  add(kLinear, Coordinates::kAlignCorners, {7, 9});
  add(kLinear, Coordinates::kPytorchHalfPixel, {3, 4});
  add(kCubic, Coordinates::kHalfPixel, {6, 9});
  list.Add("Resize by scales, of any size", kFloats, [](CaseBuilder& c) {
    c.Add(Resize{{1, 2}, kLinear}, {c.Input({1, kUnknown, 3, 4}), kNone, c.Constant(Array::Of<float>({2}, {2, 3}))});
  });
}

/// Shapes that are computed, or that depend on the values of an input.
void AddShapeArithmetic(CaseList& list) {
  list.Add("ShapeOf", kFloat32, [](CaseBuilder& c) { c.Add(ShapeOf{}, {c.Input({kUnknown, 3})}); });
  list.Add("Expand to the shape of another", kFloat32,
           [](CaseBuilder& c) { c.Add(Expand{}, {c.Input({1, 3}), c.Add(ShapeOf{}, {c.Input({kUnknown, 3})})}); });
  list.Add("Slice up to an input", kFloat32, [](CaseBuilder& c) {
    c.Add(Slice{}, {c.Input({9, 4}), c.Vector({0}), c.Input(DType::kInt64, {1}, {1, 9})});
  });
  list.Add("Range", kIntegers, [](CaseBuilder& c) {
    c.Add(Range{}, {c.Input({}, {-5, 0}), c.Input({}, {5, 20}), c.Constant({}, {2, 2})});
  });
}

}  // namespace

void AddMovementCases(CaseList& list) {
  AddRegularMoves(list);
  AddIndexing(list);
  AddResizes(list);
  AddShapeArithmetic(list);
}

}  // namespace triga::conform
