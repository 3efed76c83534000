#include <bit>

#include "base/checked.h"
#include "formats/onnx/operators.h"
#include "ir/ops/bit_cast.h"
#include "ir/ops/movement.h"

namespace triga::onnx {
namespace {

/// A way to write a number as `count` digits, the lowest first.
struct Digits {
  static Digits Binary(int64_t count) { return {2, count}; }

  /// 1, radix, radix squared, and so on.
  Expr PlaceValues(Builder& builder) const {
    Ints values = {1};
    while (std::ssize(values) < count) values.push_back(CheckedMultiply(values.back(), radix));
    return IntList(values).In(builder);
  }

  /// The digits of each int64 along the last axis, one number after another.
  Expr Split(Expr numbers) const {
    const Expr digits = numbers.Unsqueezed(-1) / PlaceValues(numbers.builder()) % static_cast<double>(radix);
    return digits.Reshaped({numbers.Lengths(0, -1), numbers.Length(-1) * static_cast<double>(count)});
  }

  /// The reverse, with zeros for the digits that the last number lacks.
  Expr Join(Expr digits) const {
    Builder& builder = digits.builder();
    const Expr each = IntList(count).In(builder);
    const Expr numbers = (digits.Length(-1) + each - 1) / each;
    const IntList pads = {Ints(2 * digits.rank() - 1), numbers * each - digits.Length(-1)};
    const Expr grouped = Apply(Pad{}, {digits, pads.In(builder)}).Reshaped({digits.Lengths(0, -1), numbers, count});
    return (grouped * PlaceValues(builder)).Reduced(ReduceKind::kSum, -1, false);
  }

  /// The same numbers in as few bits as hold them.
  Digits InBits() const {
    int64_t numbers = 1;
    for (int64_t digit = 0; digit < count; ++digit) numbers = CheckedMultiply(numbers, radix);
    return Binary(static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(numbers - 1))));
  }

  int64_t radix;
  int64_t count;
};

/// How Pack and Unpack group their codes.
Digits GroupOf(const Call& call) {
  const Digits group = call.Has("bits") ? Digits{int64_t{1} << std::min<int64_t>(call.Count("bits"), 9), 1}
                                        : Digits{call.Count("radix"), call.Count("group_size")};
  if (group.radix < 2 || group.radix > 256) InvalidModel("its codes must have from 2 to 256 values");
  return group;
}

Digits WordOf(DType dtype) {
  if (dtype != DType::kUint8 && dtype != DType::kUint32) InvalidModel("words must be uint8 or uint32, not {}", dtype);
  return Digits::Binary(8 * static_cast<int64_t>(SizeOf(dtype)));
}

Expr Pack(const Call& call) {
  const Digits group = GroupOf(call);
  const DType word = call.Type("output_type", DType::kUint8);
  const int64_t axis = call.Int("axis", -1);
  const Expr bits = group.InBits().Split(group.Join(call[0].Moved(axis, -1).As(DType::kInt64)));
  return WordOf(word).Join(bits).As(word).Moved(-1, axis);
}

Expr Unpack(const Call& call) {
  const Digits group = GroupOf(call);
  const int64_t axis = call.Int("axis", -1);
  const Expr bits = WordOf(call[0].dtype()).Split(call[0].Moved(axis, -1).As(DType::kInt64));
  const Expr codes = group.Split(group.InBits().Join(bits));
  return codes.Gathered(-1, Iota(call[1])).As(DType::kUint8).Moved(-1, axis);
}

Expr BitShift(const Call& call) {
  const auto kind =
      call.Choice<BinaryKind>("direction", {{"LEFT", BinaryKind::kShiftLeft}, {"RIGHT", BinaryKind::kShiftRight}});
  return Combine(kind, call[0], call[1]);
}

constexpr Operator kBitsOperators[] = {
    {"BitCast", [](const Call& call) { return Apply(BitCast{ExactDTypeOf(call.Int("to"))}, {call[0]}); }},
    {"BitShift", BitShift},
    {"Pack", Pack},
    {"Unpack", Unpack},
};

}  // namespace

Family BitOperators() { return {"Bits", kBitsOperators}; }

}  // namespace triga::onnx
