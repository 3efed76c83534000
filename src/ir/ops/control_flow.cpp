#include "ir/ops/control_flow.h"

#include <algorithm>

#include "ir/elements.h"
#include "ir/graph.h"
#include "ir/ops/rules.h"

namespace triga {
namespace {

void RequireSingle(const TensorView& operand, DType dtype, std::string_view role) {
  RequireType(operand, dtype, role);
  RequireOneElement(operand, role);
}

/// The one element of an operand whose shape may not have been known when it was checked.
int64_t SingleValue(const TensorView& operand, std::string_view role) {
  RequireOneElement(operand, role);
  return LoadOne<int64_t>(operand);
}

void RequireSameStorage(const TensorView& a, const TensorView& b, std::string_view role) {
  if (a.dtype != b.dtype || !SameQuantization(a.quantization, b.quantization)) {
    InvalidModel("{} must keep one type and quantization, but is both {} and {}", role, a, b);
  }
}

/// Checks that `body` takes `operands` as its inputs from `first` on. Their shapes are checked if it runs.
void CheckBodyInputs(const Graph* body, size_t first, std::span<const TensorView> operands) {
  if (body == nullptr) InvalidModel("a body is missing");
  if (body->inputs.size() != first + operands.size()) {
    InvalidModel("a body has {} inputs, and must have {}", body->inputs.size(), first + operands.size());
  }
  for (size_t index = 0; index < operands.size(); ++index) {
    RequireSameStorage(operands[index], (*body)[body->inputs[first + index]].type(), "an input of a body");
  }
}

void CheckBodyOutputs(const Graph& body, size_t count) {
  if (body.outputs.size() != count) InvalidModel("a body has {} outputs, and must have {}", body.outputs.size(), count);
}

TensorView BodyOutput(const Graph& body, size_t index) { return body[body.outputs[index]].type(); }

void SetOutputLike(TensorView& output, const TensorView& source, const Shape& shape) {
  if (output.quantization && !source.quantization) InvalidModel("an output is quantized, but not in the body");
  output = {source.dtype, shape, nullptr, source.quantization};
}

std::span<const TensorView> From(Operands in, size_t first) { return in.span().subspan(std::min(first, in.size())); }

/// One value for an input of a body, in whatever rank the body declares.
TensorView SingleInput(const Graph& body, size_t index, void* value) {
  const Tensor& tensor = body[body.inputs[index]];
  return {tensor.dtype, Shape::Filled(tensor.shape.rank(), 1), value};
}

/// The values that the turns of a loop gave for one output.
class Stack {
 public:
  /// If no turn runs, the lengths that the body leaves open are 0.
  explicit Stack(const Shape& declared) : shape_(declared.ranked() ? declared : Shape{}) {
    for (int axis = 0; axis < shape_.rank(); ++axis) shape_[axis] = std::max<int64_t>(shape_[axis], 0);
  }

  void Push(const TensorView& value) {
    if (count_++ == 0) shape_ = value.shape;
    if (value.shape != shape_) InvalidModel("a stacked output changed its shape from {} to {}", shape_, value.shape);
    bytes_.insert(bytes_.end(), value.as<std::byte>(), value.as<std::byte>() + value.bytes());
  }

  void Emit(DynamicContext& context, size_t index) const {
    CopyBytes(context.Allocate(index, Joined({count_}, shape_)).data, bytes_.data(), bytes_.size());
  }

 private:
  Shape shape_;
  int64_t count_ = 0;
  std::vector<std::byte> bytes_;
};

}  // namespace

void If::Infer(Operands in, OutputTypes out) const {
  RequireSingle(in[0], DType::kBool, "the condition");
  for (const Graph* branch : {then_branch.get(), else_branch.get()}) {
    CheckBodyInputs(branch, 0, From(in, 1));
    CheckBodyOutputs(*branch, out.size());
  }
  for (size_t index = 0; index < out.size(); ++index) {
    const TensorView first = BodyOutput(*then_branch, index);
    const TensorView second = BodyOutput(*else_branch, index);
    RequireSameStorage(first, second, "an output of the branches");
    SetOutputLike(out[index], first, Either(first.shape, second.shape));
  }
}

void If::Evaluate(Operands in, DynamicContext& context) const {
  const std::span results = context.Run(SingleValue(in[0], "the condition") ? *then_branch : *else_branch, From(in, 1));
  for (size_t index = 0; index < results.size(); ++index) {
    CopyElements(results[index], context.Allocate(index, results[index].shape));
  }
}

void Loop::Infer(Operands in, OutputTypes out) const {
  RequireIndices(in[0], "the number of turns");
  RequireOneElement(in[0], "the number of turns");
  RequireSingle(in[1], DType::kBool, "the condition");
  const std::span operands = From(in, kFirstCarried);
  CheckBodyInputs(body.get(), kFirstCarried, operands);
  CheckBodyOutputs(*body, 1 + out.size());
  RequireSingle((*body)[body->inputs[0]].type(), DType::kInt64, "the body's turn");
  RequireSingle((*body)[body->inputs[1]].type(), DType::kBool, "the body's condition");
  if (in[1]) RequireSingle(BodyOutput(*body, 0), DType::kBool, "the body's next condition");
  if (carried < 0 || carried > std::ssize(operands) || carried > std::ssize(out)) {
    InvalidModel("it has too few inputs or outputs to carry {} values", carried);
  }
  for (int64_t index = 0; index < std::ssize(out); ++index) {
    const TensorView result = BodyOutput(*body, 1 + index);
    if (index < carried) RequireSameStorage(operands[index], result, "a carried value");
    SetOutputLike(out[index], result,
                  index < carried ? Either(operands[index].shape, result.shape) : Joined({kUnknown}, result.shape));
  }
}

void Loop::Evaluate(Operands in, DynamicContext& context) const {
  const int64_t most_turns = in[0] ? SingleValue(in[0], "the number of turns") : INT64_MAX;
  int64_t turn = 0;
  bool going = !in[1] || SingleValue(in[1], "the condition") != 0;
  std::vector<TensorView> inputs = {SingleInput(*body, 0, &turn), SingleInput(*body, 1, &going)};
  for (const TensorView& operand : From(in, kFirstCarried)) inputs.push_back(operand);
  std::vector<Stack> stacks;
  for (size_t index = 1 + carried; index < body->outputs.size(); ++index)
    stacks.emplace_back(BodyOutput(*body, index).shape);

  for (; going && turn < most_turns; ++turn) {
    const std::span results = context.Run(*body, inputs);
    std::copy_n(results.begin() + 1, carried, inputs.begin() + kFirstCarried);
    for (size_t index = 0; index < stacks.size(); ++index) stacks[index].Push(results[1 + carried + index]);
    if (in[1]) going = SingleValue(results[0], "the body's next condition") != 0;
  }

  for (int64_t index = 0; index < carried; ++index) {
    const TensorView& value = inputs[kFirstCarried + index];
    CopyElements(value, context.Allocate(index, value.shape));
  }
  for (size_t index = 0; index < stacks.size(); ++index) stacks[index].Emit(context, carried + index);
}

}  // namespace triga
