// InferNode and EvaluateNode: what surrounds every call of an operator's shape rule or loop.

#include <algorithm>

#include "ir/fit.h"
#include "ir/interpreter.h"
#include "ir/op_definition.h"
#include "ir/ops/rules.h"

namespace triga {
namespace {

/// Whether an operator that reads values sees this tensor as float32.
bool IsWidened(const TensorView& view) { return view.quantization != nullptr || view.dtype == DType::kFloat16; }

bool AnyWidened(const Op& op, Operands views) {
  return op.traits().reads == Reads::kValues && std::any_of(views.begin(), views.end(), IsWidened);
}

/// Operands or results, with float32 stand-ins for those that are quantized or float16.
class Widened {
 public:
  explicit Widened(Operands originals) : originals_(originals), views_(originals.begin(), originals.end()) {
    for (TensorView& view : views_) {
      if (IsWidened(view)) view = {DType::kFloat32, view.shape};
    }
  }

  const std::vector<TensorView>& views() const { return views_; }

  void Allocate(size_t index) {
    if (IsWidened(originals_[index]))
      views_[index] = storage_.emplace_back(DType::kFloat32, views_[index].shape).view();
  }

  void Read(size_t index) {
    if (!IsWidened(originals_[index]) || originals_[index].data == nullptr) return;
    Allocate(index);
    ConvertValues(originals_[index], views_[index]);
  }

  void WriteBack(size_t index) const {
    if (IsWidened(originals_[index])) ConvertValues(views_[index], originals_[index]);
  }

 private:
  Operands originals_;
  std::vector<TensorView> views_;
  std::vector<Array> storage_;
};

Widened ReadAll(Operands inputs) {
  Widened widened(inputs);
  for (size_t index = 0; index < inputs.size(); ++index) widened.Read(index);
  return widened;
}

/// Lets a dynamic operator write float32 where its node has a quantized or float16 output, and write indices or counts
/// to outputs that its node leaves out.
class WideningContext final : public DynamicContext {
 public:
  WideningContext(DynamicContext& inner, size_t outputs) : inner_(inner), outputs_(outputs) {}

  TensorView Allocate(size_t index, const Shape& shape) override {
    const TensorView actual = index < outputs_ ? inner_.Allocate(index, shape) : TensorView{};
    if (actual && !IsWidened(actual)) return actual;
    return stand_ins_.emplace_back(Array(actual ? DType::kFloat32 : DType::kInt64, shape), actual).first.view();
  }

  std::span<const TensorView> Run(const Graph& body, std::span<const TensorView> inputs) override {
    return inner_.Run(body, inputs);
  }

  void WriteBack() const {
    for (const auto& [stand_in, actual] : stand_ins_) {
      if (actual) ConvertValues(stand_in.view(), actual);
    }
  }

 private:
  DynamicContext& inner_;
  size_t outputs_;
  std::vector<std::pair<Array, TensorView>> stand_ins_;
};

void CheckCounts(const OpTraits& traits, Operands inputs, size_t outputs) {
  if (std::ssize(inputs) > traits.most_inputs) {
    InvalidModel("it has {} inputs, and {} takes at most {}", inputs.size(), traits.name, traits.most_inputs);
  }
  for (int index = 0; index < traits.required_inputs; ++index) {
    if (!inputs[index]) InvalidModel("input {} is missing", index);
  }
  if (outputs == 0 || outputs > static_cast<size_t>(traits.most_outputs)) {
    InvalidModel("it has {} outputs, and {} gives from 1 to {}", outputs, traits.name, traits.most_outputs);
  }
}

/// The type of a node's real results that are not quantized: float16 if its first real operand is.
DType RealResultType(Operands inputs) {
  for (const TensorView& input : inputs) {
    if (input.dtype == DType::kFloat16) return DType::kFloat16;
    if (input.quantization || IsFloat(input.dtype)) break;
  }
  return DType::kFloat32;
}

void InferWidened(const Op& op, Operands inputs, OutputTypes outputs) {
  Widened widened(inputs);
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (IsShapeOperand(op, index)) widened.Read(index);
  }
  op.definition().infer(op.attributes(), widened.views(), outputs);
  for (TensorView& output : outputs) {
    if (output.dtype == DType::kFloat32 && !output.quantization) output.dtype = RealResultType(inputs);
  }
}

void InferPlainly(const Op& op, Operands inputs, OutputTypes outputs) {
  if (AnyWidened(op, inputs)) return InferWidened(op, inputs, outputs);
  op.definition().infer(op.attributes(), inputs, outputs);
}

void InferKeepingQuantization(const Op& op, Operands inputs, OutputTypes outputs) {
  const std::vector<TensorView> arrived(outputs.begin(), outputs.end());
  InferPlainly(op, inputs, outputs);
  for (size_t index = 0; index < outputs.size(); ++index) {
    if (!arrived[index].quantization) continue;
    TensorView& output = outputs[index];
    const DType needed = op.traits().reads == Reads::kValues ? DType::kFloat32 : arrived[index].dtype;
    if (output.dtype != needed || !SameQuantization(output.quantization, arrived[index].quantization)) {
      InvalidModel("its result {} cannot be kept in this quantized {} tensor", output, arrived[index].dtype);
    }
    output.dtype = arrived[index].dtype;
    output.quantization = arrived[index].quantization;
  }
}

void EvaluateWidened(const Op& op, Operands inputs, Operands outputs) {
  const Widened operands = ReadAll(inputs);
  Widened results(outputs);
  for (size_t index = 0; index < outputs.size(); ++index) results.Allocate(index);
  op.definition().evaluate(op.attributes(), operands.views(), results.views());
  for (size_t index = 0; index < outputs.size(); ++index) results.WriteBack(index);
}

void NamingNode(const Node& node, const auto& work) {
  try {
    work();
  } catch (const Error& error) {
    throw error.At(ToString(node));
  } catch (const std::bad_alloc&) {
    Fail(ErrorCode::kLimit, "{}: out of memory", node);
  }
}

}  // namespace

void InferOp(const Op& op, Operands inputs, OutputTypes outputs) {
  CheckCounts(op.traits(), inputs, outputs.size());
  if (std::any_of(outputs.begin(), outputs.end(), [](const TensorView& output) { return output.quantization; })) {
    InferKeepingQuantization(op, inputs, outputs);
  } else {
    InferPlainly(op, inputs, outputs);
  }
  for (const TensorView& output : outputs) CheckSize(output);
}

void InferNode(const Node& node, Operands inputs, OutputTypes outputs) {
  NamingNode(node, [&] { InferOp(node.op, inputs, outputs); });
}

void EvaluateNode(const Node& node, Operands inputs, Operands outputs) {
  NamingNode(node, [&] {
    const Op& op = node.op;
    if (op.dynamic()) Fail(ErrorCode::kInternal, "a dynamic node was given outputs of fixed shapes");
    if (std::all_of(outputs.begin(), outputs.end(), [](const auto& output) { return output.bytes() == 0; })) return;
    if (AnyWidened(op, inputs) || AnyWidened(op, outputs)) return EvaluateWidened(op, inputs, outputs);
    op.definition().evaluate(op.attributes(), inputs, outputs);
  });
}

void EvaluateNode(const Node& node, Operands inputs, DynamicContext& context) {
  NamingNode(node, [&] {
    const Op& op = node.op;
    if (!op.dynamic()) Fail(ErrorCode::kInternal, "a node of fixed shapes was run as a dynamic one");
    if (op.traits().reads != Reads::kValues) return op.definition().evaluate_dynamic(op.attributes(), inputs, context);

    // No shape rule has yet seen the actual operands, and the loop relies on one.
    const Widened operands = ReadAll(inputs);
    TensorView type;
    op.definition().infer(op.attributes(), operands.views(), {&type, 1});
    WideningContext widening(context, node.outputs.size());
    op.definition().evaluate_dynamic(op.attributes(), operands.views(), widening);
    widening.WriteBack();
  });
}

}  // namespace triga
