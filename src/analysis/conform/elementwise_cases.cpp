#include "analysis/conform/cases.h"
#include "ir/ops/all.h"

namespace triga::conform {
namespace {

const Shape kShape = {2, 3, 19};
constexpr Number kBools[] = {{DType::kBool}};
constexpr Number kPlain[] = {kFloats[0], kFloats[1], kIntegers[0], kIntegers[1]};

void AddFunctions(CaseList& list) {
  using enum FunctionKind;
  const auto add = [&](Function function, std::span<const Number> numbers, Interval interval) {
    list.Add(fmt::format("Unary {}", function == Function::Relu() ? "ReLU" : ToString(function.kind)), numbers,
             [&](CaseBuilder& c) { c.Add(Unary{function}, {c.Input(kShape, interval)}); });
  };
  for (const FunctionKind kind : {kIdentity, kAbs, kNeg, kSign}) add({kind}, kPlain, {-4, 4});
  for (const FunctionKind kind :
       {kFloor, kCeil, kRound, kExp, kSin, kCos, kAtan, kSinh, kCosh, kAsinh, kErf, kSoftplus}) {
    add({kind}, kFloats, {-4, 4});
  }
  for (const FunctionKind kind : {kSqrt, kRsqrt, kReciprocal, kLog}) add({kind}, kFloats, {0.125, 8});
  for (const FunctionKind kind : {kTan, kAsin, kAcos, kAtanh}) add({kind}, kFloats, {-0.9, 0.9});
  add({kAcosh}, kFloats, {1.125, 8});
  for (const FunctionKind kind : {kTanh, kSigmoid, kHardSwish, kSilu, kGelu, kGeluTanh}) add({kind}, kReals, {-8, 8});
  for (const Function function : {Function::Relu(), Function::Clamp(-1, 2), Function{kLeakyRelu, 0.125f},
                                  Function{kElu, 0.5f}, Function{kHardSigmoid, 0.25f, 0.5f}}) {
    add(function, kReals, {-4, 4});
  }
  add({kNot}, kBools, {0, 1});
  add({kNot}, kIntegers, {-100, 100});
}

void AddBinaries(CaseList& list) {
  using enum BinaryKind;
  const auto add = [&](BinaryKind kind, std::span<const Number> numbers, Interval a, Interval b) {
    list.Add(fmt::format("Binary {}", kind), numbers,
             [&](CaseBuilder& c) { c.Add(Binary{kind}, {c.Input(kShape, a), c.Input(kShape, b)}); });
  };
  for (const BinaryKind kind : {kAdd, kSub, kMul, kMin, kMax}) add(kind, kEveryKind, {-8, 8}, {-4, 4});
  for (const BinaryKind kind : {kDiv, kMod, kFmod}) add(kind, kPlain, {-16, 16}, {1, 5});
  add(kPow, kFloats, {0.25, 3}, {-2, 2});
  add(kPRelu, kFloats, {}, {0, 1});
  for (const BinaryKind kind : {kAnd, kOr, kXor}) {
    add(kind, kBools, {0, 1}, {0, 1});
    add(kind, kIntegers, {-1000, 1000}, {-1000, 1000});
  }
  constexpr Number kUnsigned[] = {{DType::kUint8}, {DType::kUint32}};
  for (const BinaryKind kind : {kShiftLeft, kShiftRight}) add(kind, kUnsigned, {0, 255}, {0, 7});

  for (const BinaryKind kind : {kAdd, kSub, kMul}) {
    const auto broadcast = [&](std::string_view name, const Shape& a, const Shape& b) {
      list.Add(fmt::format("Binary {} {}", kind, name), kReals,
               [&](CaseBuilder& c) { c.Add(Binary{kind}, {c.Input(a), c.Input(b)}); });
    };
    broadcast("from a scalar", {}, kShape);
    broadcast("broadcast both ways", {2, 1, 5, 1}, {3, 1, 7});
    broadcast("of any length", {kUnknown, 9}, {9});
    list.Add(fmt::format("Binary {} with a constant and ReLU", kind), kReals, [&](CaseBuilder& c) {
      c.Add(Binary{kind, Function::Relu()}, {c.Input({1, 4, 5, 12}), c.Constant({12})});
    });
  }
  list.Add("Binary Add of one tensor to itself", kFloats, [](CaseBuilder& c) {
    const TensorId x = c.Input(kShape);
    c.Add(Binary{}, {x, x});
  });
  list.Add("Binary Add of no elements", kFloat32,
           [](CaseBuilder& c) { c.Add(Binary{}, {c.Input({0, 4}), c.Input({4})}); });
}

void AddConditions(CaseList& list) {
  for (const Relation relation : {Relation::kEqual, Relation::kNotEqual, Relation::kLess, Relation::kLessOrEqual}) {
    list.Add(fmt::format("Compare {}", relation), kPlain, [&](CaseBuilder& c) {
      // Few enough values for some to be equal.
      const Interval few = IsFloat(c.number().dtype) ? Interval{0, 0.05} : Interval{};
      c.Add(Compare{relation}, {c.Input(kShape, few), c.Input({19}, few)});
    });
  }
  list.Add("Select", kPlain, [](CaseBuilder& c) {
    c.Add(Select{}, {c.Input(DType::kBool, {3, 1}, {0, 1}), c.Input(kShape), c.Input({19})});
  });
}

void AddConversions(CaseList& list) {
  for (const DType to : {DType::kFloat32, DType::kFloat16, DType::kInt32, DType::kInt64, DType::kBool}) {
    list.Add(fmt::format("Cast to {}", to), kPlain,
             [&](CaseBuilder& c) { c.Add(Cast{to}, {c.Input(kShape, {-9, 9})}); });
  }
  list.Add("Cast to float32", kQuantized, [](CaseBuilder& c) { c.Add(Cast{}, {c.Input(kShape)}); });
  for (const DType to : {DType::kInt8, DType::kUint8}) {
    list.Add(fmt::format("Quantize to {}, saturating", to), kReals,
             [&](CaseBuilder& c) { c.AddQuantized(Quantize{}, {c.Input(kShape, {-8, 8})}, to, {{0.03f}, {7}}); });
  }
  list.Add("Reinterpret", std::span(kQuantized).first(2),
           [](CaseBuilder& c) { c.Add(Reinterpret{}, {c.Input(kShape)}); });
}

void AddReductions(CaseList& list) {
  using enum ReduceKind;
  for (const ReduceKind kind : {kSum, kMean, kMax, kMin, kProduct}) {
    const auto add = [&](std::string_view name, const Shape& x, const Ints& axes, bool keep_axes) {
      const auto numbers = kind == kProduct ? std::span<const Number>(kFloats) : kReals;
      list.Add(fmt::format("Reduce {} {}", kind, name), numbers, [&](CaseBuilder& c) {
        c.Add(Reduce{kind, keep_axes},
              {c.Input(x, kind == kProduct ? Interval{0.75, 1.25} : Interval{}), c.Vector(axes)});
      });
    };
    add("over the last axis", kShape, {-1}, false);
    add("over the picture", {2, 5, 4, 18}, {1, 2}, true);
    add("over axes apart", {3, 4, 5}, {0, 2}, false);
  }
  list.Add("Reduce Sum over all", kPlain, [](CaseBuilder& c) { c.Add(Reduce{}, {c.Input(kShape, {0, 3})}); });
  for (const bool largest : {true, false}) {
    const std::string_view which = largest ? "largest" : "smallest";
    list.Add(fmt::format("ArgExtreme {}", which), kPlain, [&](CaseBuilder& c) {
      c.Add(ArgExtreme{largest ? 2 : 1, largest, !largest, largest}, {c.Input(kShape)});
    });
    list.Add(fmt::format("TopK {}", which), kPlain,
             [&](CaseBuilder& c) { c.Add(TopK{-1, largest}, {c.Input(kShape), c.Vector({4})}, 2); });
  }
  list.Add("Accumulate Sum", kPlain, [](CaseBuilder& c) { c.Add(Accumulate{}, {c.Input(kShape), c.Vector({2})}); });
  list.Add("Accumulate Product, exclusive and reversed", kPlain,
           [](CaseBuilder& c) { c.Add(Accumulate{kProduct, true, true}, {c.Input(kShape), c.Vector({1})}); });
}

}  // namespace

void AddElementwiseCases(CaseList& list) {
  AddFunctions(list);
  AddBinaries(list);
  AddConditions(list);
  AddConversions(list);
  AddReductions(list);
}

}  // namespace triga::conform
