#include "formats/tflite/scope.h"

#include "formats/tflite/lowering.h"
#include "formats/tflite/sources.h"
#include "ir/ops/conversion.h"

namespace triga::tflite {
namespace {

using Kind = DeclaredTensor::Kind;

}  // namespace

Scope::Scope(Import& import, int32_t subgraph, Destination destination, int depth)
    : import_(import),
      index_(subgraph),
      subgraph_(import.file.SubgraphAt(subgraph)),
      destination_(destination),
      depth_(depth) {
  if (depth > kMaxNesting) Fail(ErrorCode::kLimit, "subgraphs call each other over {} deep", kMaxNesting);
}

const DeclaredTensor& Scope::Declared(int32_t tensor) {
  if (const auto found = declared_.find(tensor); found != declared_.end()) return found->second;
  return declared_.emplace(tensor, ReadTensor(import_.file, subgraph_.tensors[tensor])).first->second;
}

Variables& Scope::variables() const {
  if (!destination_.variables) Unsupported("variables inside IF and WHILE are not supported");
  return *destination_.variables;
}

std::string Scope::VariableOf(int32_t tensor) {
  if (const auto found = handles_.find(tensor); found != handles_.end()) return found->second;
  const DeclaredTensor& declared = Declared(tensor);
  if (!declared.variable) InvalidModel("\"{}\" is no variable", declared.tensor.name);
  return fmt::format("{} (tensor {} of subgraph {})", declared.tensor.name, tensor, index_);
}

Expr Scope::Value(int32_t tensor, Part part) {
  const DeclaredTensor& declared = Declared(tensor);
  const std::string& name = declared.tensor.name;
  if (declared.kind == Kind::kHandle) Unsupported("the variable \"{}\" can only be read and assigned", name);
  if (declared.kind == Kind::kComplex && part == Part::kWhole) Unsupported("\"{}\" cannot be complex here", name);
  Expr& value = values_[{tensor, declared.kind == Kind::kComplex ? part : Part::kWhole}];
  if (value) return value;
  if (declared.variable) {
    variables().Initialize(VariableOf(tensor), declared.tensor);
    return variables().Read(VariableOf(tensor));
  }
  Tensor constant = declared.tensor;
  if (!constant.constant() && constant.shape.elements() == 0) constant.data = Blob::Copy({});
  if (!constant.constant()) InvalidModel("the tensor \"{}\" is read before anything writes it", name);
  return value = AddConstant(destination_.builder, std::move(constant));
}

/// Whether the current operator has just computed `value`, so that nothing reads it yet.
bool Scope::IsFreshResult(Expr value) const {
  const std::vector<Node>& nodes = destination_.builder.graph().nodes;
  return nodes.size() > first_node_ && nodes.back().outputs == std::vector{value.id()} &&
         nodes.back().op.traits().reads == Reads::kValues && value.tensor().name.empty();
}

Expr Scope::Stored(Expr value, int32_t tensor) {
  const Tensor& wanted = Declared(tensor).tensor;
  const bool quantized = value.tensor().quantization != nullptr;
  if (value.dtype() == wanted.dtype) {
    if (SameQuantization(value.tensor().quantization.get(), wanted.quantization.get())) return value;
    // The operators that only move integers do so whatever their scales say.
    return wanted.quantization ? ApplyQuantized(Reinterpret{}, {value}, wanted.dtype, *wanted.quantization)
                               : StoredIntegers(value);
  }
  if (!IsFloat(value.dtype()) && !quantized) {
    InvalidModel("it gives {}, but its output \"{}\" is {}", value.dtype(), wanted.name, wanted.dtype);
  }
  if (IsFloat(wanted.dtype)) return value.As(wanted.dtype);
  if (!wanted.quantization) Unsupported("its output \"{}\" is {} and has no scale", wanted.name, wanted.dtype);
  if (!IsFreshResult(value)) return ApplyQuantized(Quantize{}, {value}, wanted.dtype, *wanted.quantization);
  Tensor& result = destination_.builder.graph()[value.id()];
  result.dtype = wanted.dtype;
  result.quantization = wanted.quantization;
  return value;
}

void Scope::Define(const Operator& op, Part part, const std::vector<Expr>& results) {
  if (results.size() != op.outputs.size()) {
    InvalidModel("it has {} outputs, and should have {}", op.outputs.size(), results.size());
  }
  for (size_t index = 0; index < results.size(); ++index) {
    const int32_t output = op.outputs[index];
    if (!results[index]) continue;
    const Expr value = values_[{output, part}] = Stored(results[index], output);
    std::string& name = destination_.builder.graph()[value.id()].name;
    if (name.empty() && part == Part::kWhole) name = Declared(output).tensor.name;
  }
}

void Scope::LowerOperator(const Operator& op) {
  destination_.builder.SetOrigins({OriginOf(op)});
  const Lowering& lowering = *FindLowering(op, import_.custom_ops);
  first_node_ = destination_.builder.graph().nodes.size();
  if (op.outputs.empty() || Declared(op.outputs[0]).kind != Kind::kComplex) {
    return Define(op, Part::kWhole, lowering(Call(*this, op, Part::kWhole)));
  }
  if (!lowering.by_parts) Unsupported("complex numbers are not supported here");
  for (const Part part : {Part::kReal, Part::kImaginary}) Define(op, part, lowering(Call(*this, op, part)));
}

Origin Scope::OriginOf(const Operator& op) const {
  Origin origin{op.name, op.outputs.empty() ? "" : TensorName(subgraph_.tensors[op.outputs[0]])};
  if (origin.name.empty()) origin.name = fmt::format("#{}", &op - subgraph_.operators.data());
  return origin;
}

void Scope::LowerWithinAllowance(const Operator& op) {
  Allowance& allowance = *import_.file.allowance;
  const std::vector<Tensor>& tensors = destination_.builder.graph().tensors;
  allowance.Spend(sizeof(Node) + (op.inputs.size() + op.outputs.size()) * sizeof(Tensor));
  const size_t spent = allowance.spent();
  const size_t count = tensors.size();
  LowerOperator(op);
  allowance.SpendRest(spent, (tensors.size() - count) * (sizeof(Tensor) + OriginOf(op).name.size()));
}

void Scope::LowerOperators() {
  for (const Operator& op : subgraph_.operators) {
    CheckNodeCount(++import_.operators_lowered);
    try {
      LowerWithinAllowance(op);
    } catch (const Error& error) {
      if (depth_ > 1) throw;  // The outermost calls are enough to find the place.
      throw error.At(fmt::format("{} \"{}\"", op.name, OriginOf(op).name));
    }
  }
}

std::vector<Expr> Scope::Inline(int32_t subgraph, const std::vector<Expr>& arguments, Destination destination) {
  Scope callee(import_, subgraph, destination, depth_ + 1);
  const std::vector<int32_t>& parameters = callee.subgraph_.inputs;
  if (parameters.size() != arguments.size()) {
    InvalidModel("subgraph {} takes {} inputs, and is given {}", subgraph, parameters.size(), arguments.size());
  }
  for (size_t index = 0; index < arguments.size(); ++index) callee.Bind(parameters[index], arguments[index]);
  const std::vector<Origin> origins = destination_.builder.origins();
  callee.LowerOperators();
  destination.builder.SetOrigins(origins);
  std::vector<Expr> results;
  for (const int32_t output : callee.subgraph_.outputs) results.push_back(callee.Value(output));
  return results;
}

}  // namespace triga::tflite
