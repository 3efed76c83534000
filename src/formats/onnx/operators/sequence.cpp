#include "base/rounding.h"
#include "formats/onnx/operators.h"

// Sequences and optionals are resolved while the model is read, and leave only tensors behind.
namespace triga::onnx {
namespace {

constexpr int64_t kMostElements = 1 << 16;

Exprs ElementsOf(const Call& call, size_t input = 0) {
  const Value value = call.value(input);
  if (!value.sequence) InvalidModel("input {} must be a sequence", input);
  return *value.sequence;
}

Values Sequence(Exprs elements) { return {Value::Sequence(std::move(elements))}; }

/// The index that `position` names among `count` elements, which may be up to `last`. Omitted, it is `last`.
int64_t IndexAt(Expr position, int64_t count, int64_t last) {
  const Ints given = position ? KnownInts(position, "a position in a sequence") : Ints{last};
  const int64_t index = given.size() != 1 ? -1 : given[0] < 0 && position ? given[0] + count : given[0];
  if (index < 0 || index > last) InvalidModel("a sequence of {} tensors has no position {}", count, Join(given));
  return index;
}

Expr Stacked(Exprs elements, int64_t axis, bool new_axis) {
  if (elements.empty()) InvalidModel("the sequence is empty");
  for (Expr& element : elements) element = new_axis ? element.Unsqueezed(axis) : element;
  return Concatenate(elements, axis);
}

Expr SequenceAt(const Call& call) {
  const Exprs elements = ElementsOf(call);
  if (!call[1].constant()) return Stacked(elements, 0, true).Gathered(0, call[1].Reshaped({}));
  return elements[IndexAt(call[1], std::ssize(elements), std::ssize(elements) - 1)];
}

Values SequenceInsert(const Call& call) {
  Exprs elements = ElementsOf(call);
  elements.insert(elements.begin() + IndexAt(call.Optional(2), std::ssize(elements), std::ssize(elements)), call[1]);
  return Sequence(elements);
}

Values SequenceErase(const Call& call) {
  Exprs elements = ElementsOf(call);
  elements.erase(elements.begin() + IndexAt(call.Optional(1), std::ssize(elements), std::ssize(elements) - 1));
  return Sequence(elements);
}

Values SplitToSequence(const Call& call) {
  const Expr x = call[0];
  const int64_t axis = call.Int("axis", 0);
  const Expr sizes = call.Optional(1) ? call[1].As(DType::kInt64) : call.Scalar(DType::kInt64, 1);
  const bool equal = sizes.rank() == 0;
  int64_t count = equal ? x.length(axis) : sizes.length(0);
  if (count == kUnknown) Unsupported("the number of pieces must be known before the model runs");
  if (equal) {
    const int64_t size = KnownInts(sizes, "the size of the pieces")[0];
    if (size < 1) InvalidModel("the pieces have the size {}", size);
    count = CeilDiv(count, std::min(size, count + 1));
  }
  if (count > kMostElements) Fail(ErrorCode::kLimit, "it makes {} pieces, and the limit is {}", count, kMostElements);
  Exprs pieces = equal ? Pieces(x, axis, Exprs(count, sizes)) : Pieces(x, axis, sizes, count);
  if (!call.Optional(1) && !call.Flag("keepdims", true)) {
    for (Expr& piece : pieces) piece = piece.Squeezed(axis);
  }
  return Sequence(pieces);
}

Values SequenceMap(const Call& call) {
  const size_t count = ElementsOf(call).size();
  Values results(call.outputs(), Value::Sequence({}));
  for (size_t index = 0; index < count; ++index) {
    Values inputs = call.values();
    for (Value& input : inputs) {
      if (input.sequence && input.sequence->size() != count) InvalidModel("its sequences differ in length");
      if (input.sequence) input = Expr((*input.sequence)[index]);
    }
    const Values outputs = call.scope().Within(nullptr).Import(call.GraphOf("body"), inputs);
    if (outputs.size() != results.size()) InvalidModel("its body has {} outputs", outputs.size());
    for (size_t output = 0; output < outputs.size(); ++output) {
      results[output].sequence->push_back(outputs[output].AsTensor());
    }
  }
  return results;
}

bool HasElement(const Call& call) { return call.value(0).tensor || call.value(0).sequence; }

Values OptionalGetElement(const Call& call) {
  if (!HasElement(call)) InvalidModel("the optional is empty");
  return {call.value(0)};
}

constexpr Operator kSequenceOperators[] = {
    {"ConcatFromSequence",
     [](const Call& call) { return Stacked(ElementsOf(call), call.Int("axis"), call.Flag("new_axis")); }},
    {"Optional", [](const Call& call) { return Values{call.value(0)}; }},
    {"OptionalGetElement", OptionalGetElement},
    {"OptionalHasElement", [](const Call& call) { return call.Scalar(DType::kBool, HasElement(call)); }},
    {"SequenceAt", SequenceAt, Precision::kAsGiven, "A position that is not constant needs elements of one shape"},
    {"SequenceConstruct", [](const Call& call) { return Sequence(call.Inputs()); }},
    {"SequenceEmpty", [](const Call&) { return Sequence({}); }},
    {"SequenceErase", SequenceErase, Precision::kAsGiven, "Constant position"},
    {"SequenceInsert", SequenceInsert, Precision::kAsGiven, "Constant position"},
    {"SequenceLength", [](const Call& call) { return call.Vector(std::ssize(ElementsOf(call))).Squeezed(0); }},
    {"SequenceMap", SequenceMap},
    {"SplitToSequence", SplitToSequence, Precision::kAsGiven, "The number of pieces is known before the model runs"},
};

}  // namespace

Family SequenceOperators() { return {"Sequences and optionals", kSequenceOperators}; }

}  // namespace triga::onnx
