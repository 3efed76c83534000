#include "formats/onnx/call.h"

#include <algorithm>

namespace triga::onnx {

const AttributeMessage* FindAttribute(const Attributes& attributes, std::string_view name) {
  for (const auto& [key, attribute] : attributes) {
    if (key == name) return attribute;
  }
  return nullptr;
}

Call Call::With(Values inputs) const {
  Call changed = *this;
  changed.inputs_ = std::move(inputs);
  return changed;
}

Call Call::InOpset(int64_t opset) const {
  Call changed = *this;
  changed.opset_ = opset;
  return changed;
}

Expr Call::operator[](size_t index) const {
  const Expr input = Optional(index);
  if (!input) InvalidModel("input {} is missing", index);
  return input;
}

Exprs Call::Inputs(size_t first) const {
  Exprs inputs;
  for (size_t index = first; index < inputs_.size(); ++index) inputs.push_back(Optional(index));
  return inputs;
}

Expr Call::InputOrInts(size_t index, std::string_view name) const {
  return Has(name) ? Vector(IntsOf(name)) : Optional(index);
}

const AttributeMessage& Call::Attribute(std::string_view name, AttributeKind kind) const {
  const AttributeMessage* attribute = FindAttribute(attributes_, name);
  if (!attribute) InvalidModel("the attribute \"{}\" is missing", name);
  if (attribute->kind != kind) InvalidModel("the attribute \"{}\" has the wrong type", name);
  return *attribute;
}

int64_t Call::Count(std::string_view name) const {
  const int64_t count = Int(name);
  if (count < 1 || count > INT32_MAX) InvalidModel("{} is {}, but must be from 1 to {}", name, count, INT32_MAX);
  return count;
}

float Call::Float(std::string_view name, float otherwise) const {
  return Has(name) ? Attribute(name, AttributeKind::kFloat).floats[0] : otherwise;
}

std::string_view Call::String(std::string_view name, std::string_view otherwise) const {
  return Has(name) ? Attribute(name, AttributeKind::kString).strings[0] : otherwise;
}

Ints Call::IntsOf(std::string_view name, const Ints& otherwise) const {
  return Has(name) ? Attribute(name, AttributeKind::kInts).ints : otherwise;
}

std::vector<float> Call::FloatsOf(std::string_view name) const {
  return Has(name) ? Attribute(name, AttributeKind::kFloats).floats : std::vector<float>();
}

Expr Call::FloatVector(const std::vector<float>& values) const {
  return {builder(), builder().Constant(Array::Of({std::ssize(values)}, values))};
}

size_t Call::IndexOfChoice(std::string_view name, const Names& choices) const {
  const std::string_view chosen = String(name, choices[0]);
  const auto found = std::find(choices.begin(), choices.end(), chosen.empty() ? choices[0] : chosen);
  if (found == choices.end()) Unsupported("{} is \"{}\", but must be one of {}", name, chosen, Join(choices));
  return found - choices.begin();
}

std::optional<double> KnownNumber(Expr x) {
  if (!x || !x.constant() || x.shape().elements() != 1) return std::nullopt;
  const TensorView view = x.tensor().view();
  if (view.dtype == DType::kFloat64) return *view.as<double>();
  return IsFloat(view.dtype) ? ToFloats(view)[0] : static_cast<double>(ToInts(view)[0]);
}

Ints KnownInts(Expr x, std::string_view what) {
  if (!x.constant()) Unsupported("{} must be known before the model runs", what);
  return ToInts(x.tensor().view());
}

Ints Counting(int64_t first, int64_t end) {
  Ints numbers;
  for (int64_t number = first; number < end; ++number) numbers.push_back(number);
  return numbers;
}

Expr Along(Expr vector, int64_t axis, Expr x) {
  if (x.shape().ranked()) {
    const int later_axes = x.rank() - 1 - x.shape().Axis(axis);
    return later_axes == 0 ? vector : vector.Unsqueezed(Counting(1, 1 + later_axes));
  }
  const Expr later_axes = x.Lengths(axis, kToEnd).Lengths() - 1;
  return vector.Reshaped({vector.Lengths(), later_axes.Filled(later_axes, 1)});
}

Exprs Pieces(Expr x, int64_t axis, const Exprs& sizes) {
  Exprs pieces;
  Expr start = IntList(0).In(x.builder());
  for (const Expr size : sizes) {
    if (KnownNumber(size).value_or(0) < 0) InvalidModel("a piece has the size {}", *KnownNumber(size));
    const Expr end = start + size;
    pieces.push_back(x.Sliced(axis, start, end));
    start = end;
  }
  return pieces;
}

Exprs Pieces(Expr x, int64_t axis, Expr sizes, int64_t count) {
  const std::optional<double> total = KnownNumber(sizes.Reduced(ReduceKind::kSum, 0));
  if (total && x.length(axis) != kUnknown && *total != static_cast<double>(x.length(axis))) {
    InvalidModel("its pieces add up to {}, which is not the length of axis {} of {}", *total, axis, x.shape());
  }
  Exprs each;
  for (int64_t index = 0; index < count; ++index) each.push_back(sizes.Gathered(0, IntList(index).In(x.builder())));
  return Pieces(x, axis, each);
}

void RequireRank(Expr x, int rank, std::string_view what) {
  if (x.shape().ranked() && x.rank() != rank) {
    InvalidModel("{} has the shape {}, but must have {} axes", what, x.shape(), rank);
  }
}

}  // namespace triga::onnx
