#include "bridges/nnapi/model.h"

#include <algorithm>
#include <set>

#include "bridges/nnapi/result.h"

namespace triga::bridge {
namespace {

// In place of an operation's index.
constexpr size_t kNobody = SIZE_MAX;
constexpr size_t kClient = SIZE_MAX - 1;

}  // namespace

void Model::RequireFinished() const { RequireState(!order_.empty(), "the model has not been finished"); }
void Model::RequireUnfinished() const { RequireState(order_.empty(), "a finished model cannot change"); }

void Model::RequireOperands(const OperandList& indices) const {
  for (const uint32_t index : indices) RequireData(index < operands_.size(), "the model has no operand of that index");
}

void Model::AddOperand(const nnapi::OperandType& type) {
  RequireUnfinished();
  operands_.emplace_back(type);
}

void Model::SetValue(int32_t index, Bytes value, std::shared_ptr<const void> owner) {
  RequireUnfinished();
  RequireOperands({static_cast<uint32_t>(index)});
  Operand& operand = operands_[index];
  const bool omitted = value.data() == nullptr;
  RequireData(omitted || operand.Size() == value.size(), "the value's length is not that of the operand's type");
  if (!owner && value.size() <= nnapi::kMostCopiedBytes) {
    const auto copy = std::make_shared<std::vector<std::byte>>(value.begin(), value.end());
    value = *copy;
    owner = copy;
  }
  operand.omitted = omitted;
  operand.value = omitted ? std::nullopt : std::optional(value);
  operand.owner = std::move(owner);
}

void Model::SetChannelQuantization(int32_t index, const nnapi::ChannelQuantization& quantization) {
  RequireUnfinished();
  RequireOperands({static_cast<uint32_t>(index)});
  Operand& operand = operands_[index];
  RequireData(operand.code == nnapi::OperandCode::kTensorInt8ByChannel, "the operand is not quantized by channel");
  RequireData(quantization.axis < operand.shape.size() && operand.shape[quantization.axis] == quantization.count,
              "there must be one scale for each index of the channels' axis");
  operand.scales = GivenList(quantization.scales, quantization.count);
  operand.quantized_axis = static_cast<int32_t>(quantization.axis);
}

void Model::AddOperation(Operation operation) {
  RequireUnfinished();
  RequireData(operation.code >= 0 && operation.code <= nnapi::kLastOperation, "NNAPI has no operation of that code");
  RequireData(!operation.outputs.empty(), "an operation needs an output");
  RequireOperands(operation.inputs);
  RequireOperands(operation.outputs);
  operations_.push_back(std::move(operation));
}

void Model::SetPorts(OperandList inputs, OperandList outputs) {
  RequireUnfinished();
  RequireOperands(inputs);
  RequireOperands(outputs);
  std::set<uint32_t> ports(inputs.begin(), inputs.end());
  ports.insert(outputs.begin(), outputs.end());
  RequireData(ports.size() == inputs.size() + outputs.size(),
              "an operand is listed twice among the inputs and outputs");
  inputs_ = std::move(inputs);
  outputs_ = std::move(outputs);
}

void Model::AllowFp16(bool allow) {
  RequireUnfinished();
  allows_fp16_ = allow;
}

/// For each operand, the operation that writes it, kClient or kNobody.
std::vector<size_t> Model::FindWriters() const {
  std::vector<size_t> writers(operands_.size(), kNobody);
  const auto write = [&](size_t operand, size_t writer) {
    RequireData(writers[operand] == kNobody, "an operand is given a value twice");
    writers[operand] = writer;
  };
  for (size_t index = 0; index < operands_.size(); ++index) {
    const Operand& operand = operands_[index];
    RequireData(operand.code != nnapi::OperandCode::kTensorInt8ByChannel || !operand.scales.empty(),
                "an operand that is quantized by channel has no scales");
    if (operand.value || operand.omitted) write(index, kClient);
  }
  for (const uint32_t input : inputs_) write(input, kClient);
  for (size_t index = 0; index < operations_.size(); ++index) {
    for (const uint32_t output : operations_[index].outputs) write(output, index);
  }
  return writers;
}

void Model::Finish() {
  RequireUnfinished();
  RequireData(!inputs_.empty() && !outputs_.empty(), "a model needs an input and an output");
  const std::vector<size_t> writers = FindWriters();
  for (const uint32_t output : outputs_)
    RequireData(writers[output] < kClient, "no operation writes one of the outputs");

  std::vector<std::vector<size_t>> readers(operations_.size());
  std::vector<size_t> awaited(operations_.size());
  std::vector<size_t> order;
  for (size_t index = 0; index < operations_.size(); ++index) {
    for (const uint32_t input : operations_[index].inputs) {
      RequireData(writers[input] != kNobody, "an operation reads an operand that has no value");
      if (writers[input] == kClient) continue;
      readers[writers[input]].push_back(index);
      ++awaited[index];
    }
    if (awaited[index] == 0) order.push_back(index);
  }
  for (size_t done = 0; done < order.size(); ++done) {
    for (const size_t reader : readers[order[done]]) {
      if (--awaited[reader] == 0) order.push_back(reader);
    }
  }
  RequireData(order.size() == operations_.size(), "the operations form a cycle");
  order_ = std::move(order);
}

}  // namespace triga::bridge
