#include <algorithm>
#include <bit>

#include "formats/tflite/lowering.h"
#include "ir/ops/movement.h"

namespace triga::tflite {
namespace {

/// Past the end of any axis, and small enough for arithmetic.
constexpr int64_t kFar = int64_t{1} << 40;

std::vector<Expr> Unpack(const Call& call) {
  std::vector<Expr> parts(call.outputs());
  for (int64_t index = 0; Expr & part : parts) part = call[0].At(call.Get(option::kUnpackAxis), index++);
  return parts;
}

std::vector<Expr> SplitInto(Expr x, int64_t axis, const std::vector<Expr>& lengths) {
  const auto is_negative = [](int64_t value) { return value < 0; };
  std::vector<Expr> parts;
  Expr start = IntList(0).In(x.builder());
  for (const Expr length : lengths) {
    if (length.constant() && std::ranges::any_of(ToInts(length.tensor().view()), is_negative)) {
      InvalidModel("its other parts are longer than axis {} of {}", axis, x.shape());
    }
    const Expr end = start + length;
    parts.push_back(x.Sliced(axis, start, end));
    start = end;
  }
  if (start.constant() && x.length(axis) != kUnknown && ToInts(start.tensor().view()) != Ints{x.length(axis)}) {
    InvalidModel("its {} parts do not make up axis {} of {}", parts.size(), axis, x.shape());
  }
  return parts;
}

std::vector<Expr> SplitEvenly(const Call& call) {
  const int64_t axis = call.Constant(0);
  return SplitInto(call[1], axis,
                   std::vector(call.outputs(), call[1].Length(axis) / static_cast<double>(call.outputs())));
}

/// One of the lengths may be -1, to take what is left.
std::vector<Expr> SplitByLengths(const Call& call) {
  const int64_t axis = call.Constant(2);
  const Expr given = call.Vector(1);
  const Expr rest = call[0].Length(axis) - Max(given, 0).Reduced(ReduceKind::kSum, 0);
  const Expr all = Where(given < 0, rest, given);
  std::vector<Expr> lengths;
  for (int64_t index = 0; index < static_cast<int64_t>(call.outputs()); ++index) {
    lengths.push_back(all.Gathered(0, IntList(index).In(call.builder())));
  }
  return SplitInto(call[0], axis, lengths);
}

Expr SliceBySize(const Call& call) {
  const Expr begin = call.Vector(1);
  const Expr size = call.Vector(2);
  return Apply(Slice{}, {call[0], begin, Where(size < 0, kFar, begin + size)});
}

/// NumPy's indexing: each entry is a range, a single index, a new axis or an ellipsis, as the masks say.
Expr StridedSlice(const Call& call) {
  const Ints strides = call.Constants(3);
  const auto entries = static_cast<int>(strides.size());
  if (entries > 31) InvalidModel("it has {} strides", entries);
  const auto mask = [&](const Number& option) {
    return static_cast<uint32_t>(call.Get(option)) & ((1u << entries) - 1);
  };
  const uint32_t ellipsis = mask(option::kEllipsisMask);
  const uint32_t added = mask(option::kNewAxisMask) & ~ellipsis;
  const uint32_t shrunk = mask(option::kShrinkMask) & ~ellipsis & ~added;
  // An entry's axis among those that `skipped` leaves. After the ellipsis it counts from the end.
  const auto axis_of = [&](int entry, uint32_t skipped) -> int64_t {
    const uint32_t earlier = (1u << entry) - 1;
    if (!(ellipsis & earlier)) return entry - std::popcount(skipped & earlier);
    return entry - entries + std::popcount(skipped & ~earlier);
  };

  std::vector<Expr> starts, ends;
  Ints axes, steps, dropped_axes, new_axes;
  for (int entry = 0; entry < entries; ++entry) {
    const uint32_t bit = 1u << entry;
    if (added & bit) new_axes.push_back(axis_of(entry, shrunk));
    if ((added | ellipsis) & bit) continue;
    const int64_t step = shrunk & bit ? 1 : strides[entry];
    const auto bound = [&](const Number& open, size_t input, int64_t limit) {
      return mask(open) & bit ? IntList(limit).In(call.builder()) : call.Vector(input).Sliced(0, entry, entry + 1);
    };
    const Expr start = bound(option::kBeginMask, 1, step > 0 ? 0 : -1);
    Expr end = bound(option::kEndMask, 2, step > 0 ? kFar : -kFar);
    if (call.Get(option::kEndIsOffset)) end = start + end;
    if (shrunk & bit) {
      end = Where(Equal(start, -1), kFar, start + 1);
      dropped_axes.push_back(axis_of(entry, added));
    }
    starts.push_back(start);
    ends.push_back(end);
    axes.push_back(axis_of(entry, added));
    steps.push_back(step);
  }

  Expr result = call[0];
  if (!axes.empty()) {
    Builder& builder = call.builder();
    result = Apply(Slice{}, {result, Concatenate(starts, 0), Concatenate(ends, 0), IntList(axes).In(builder),
                             IntList(steps).In(builder)});
  }
  if (!dropped_axes.empty()) result = result.Squeezed(dropped_axes);
  return new_axes.empty() ? result : result.Unsqueezed(new_axes);
}

Expr Reverse(const Call& call) {
  Expr result = call[0];
  for (const int64_t axis : call.Constants(1)) result = result.Reversed(axis);
  return result;
}

constexpr Lowering kSlicesLowerings[] = {
    {"UNPACK", Unpack},
    {"SPLIT", SplitEvenly},
    {"SPLIT_V", SplitByLengths},
    {"SLICE", SliceBySize, kByParts},
    {"STRIDED_SLICE", StridedSlice, kByParts},
    {"REVERSE_V2", Reverse},
};

}  // namespace

std::span<const Lowering> SliceLowerings() { return kSlicesLowerings; }

}  // namespace triga::tflite
