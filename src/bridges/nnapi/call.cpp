#include "bridges/nnapi/call.h"

#include <algorithm>
#include <cstring>

#include "bridges/common/boundary.h"
#include "foreign/compilers/float16.h"

namespace triga::bridge {

using nnapi::OperandCode;

Workpiece::Workpiece(const Model& model) {
  for (Id id = 0; const Operand& operand : model.operands()) {
    draft.tensors[id] = operand.ToDraft("operand " + std::to_string(id));
    ++id;
  }
}

bool Call::NextIs(OperandCode code, size_t ahead) const {
  return ahead < remaining() && model_.operands()[operation_.inputs[next_ + ahead]].code == code;
}

bool Call::SkipOmitted() {
  if (remaining() == 0) return true;
  const bool omitted = model_.operands()[operation_.inputs[next_]].omitted;
  if (omitted) ++next_;
  return omitted;
}

const Operand& Call::NextOperand() {
  const size_t place = next_;
  if (SkipOmitted()) Decline("its input " + std::to_string(place) + " is missing");
  return model_.operands()[operation_.inputs[next_++]];
}

Id Call::NextTensor() {
  const Operand& operand = NextOperand();
  const uint32_t index = operation_.inputs[next_ - 1];
  if (!operand.scalar() && operand.shape.empty() && std::count(model_.inputs().begin(), model_.inputs().end(), index)) {
    Decline("it reads an input of the model whose rank is not given");
  }
  return static_cast<Id>(index);
}

template <class T>
T Call::NextScalar(OperandCode code, const char* kind) {
  const Operand& operand = NextOperand();
  if (operand.code != code || !operand.value) {
    Decline("its input " + std::to_string(next_ - 1) + " must be a constant " + kind);
  }
  T value;
  std::memcpy(&value, operand.value->data(), sizeof(T));
  return value;
}

int32_t Call::NextInt() { return NextScalar<int32_t>(OperandCode::kInt32, "INT32"); }
bool Call::NextBool() { return NextScalar<uint8_t>(OperandCode::kBool, "BOOL") != 0; }

float Call::NextReal() {
  if (NextIs(OperandCode::kFloat16)) return NextScalar<Float16>(OperandCode::kFloat16, "FLOAT16");
  return NextScalar<float>(OperandCode::kFloat32, "FLOAT32");
}

Int32s Call::NextInts() {
  NextScalar<int32_t>(OperandCode::kTensorInt32, "TENSOR_INT32");
  const Bytes bytes = *model_.operands()[operation_.inputs[next_ - 1]].value;
  Int32s values(bytes.size() / sizeof(int32_t));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

int8_t Call::NextActivation() {
  const int32_t code = NextInt();
  if (code < 0 || code > 3) Decline(std::to_string(code) + " is no fused activation");
  return static_cast<int8_t>(code);
}

Id Call::AddTensor(DraftTensor tensor) {
  const auto id = static_cast<Id>(work_.draft.tensors.size());
  tensor.name = "operation " + std::to_string(index_) + ", tensor " + std::to_string(id);
  work_.draft.tensors[id] = std::move(tensor);
  return id;
}

Id Call::AddConstant(DraftTensor tensor, Bytes data) {
  tensor.data = work_.constants.emplace_back(data.begin(), data.end());
  return AddTensor(std::move(tensor));
}

DraftTensor Call::TypeOf(Id like) const {
  const DraftTensor& tensor = (*this)[like];
  return {.type = tensor.type, .scales = tensor.scales, .zero_points = tensor.zero_points};
}

Id Call::Ints(const Int32s& values, const Int32s& shape) {
  return AddConstant({.type = ElementType::kInt32, .shape = shape}, std::as_bytes(std::span(values)));
}

Id Call::Real(float value) { return AddConstant({.type = ElementType::kFloat32}, std::as_bytes(std::span(&value, 1))); }

Id Call::ScalarLike(Id like, float value) { return Add({"CAST", {Real(value)}}, like); }

Id Call::Add(DraftOperator op, Id like) {
  op.outputs = {AddTensor(TypeOf(like))};
  return work_.draft.operators.emplace_back(std::move(op)).outputs[0];
}

Id Call::Add(DraftOperator op, ElementType type) { return Add(std::move(op), AddTensor({.type = type})); }

void Call::Finish(DraftOperator op) {
  op.outputs.assign(operation_.outputs.begin(), operation_.outputs.end());
  work_.draft.operators.push_back(std::move(op));
}

}  // namespace triga::bridge
