#pragma once

#include "bridges/nnapi/operand.h"

namespace triga::bridge {

using OperandList = std::vector<uint32_t>;

struct Operation {
  int32_t code;
  OperandList inputs;
  OperandList outputs;
};

/// A client's model, as it builds it. Every index in it has been checked, and a call that throws changes nothing.
class Model {
 public:
  void AddOperand(const nnapi::OperandType& type);
  /// Null data omits an optional operand. Without an owner, a long value stays the client's.
  void SetValue(int32_t index, Bytes value, std::shared_ptr<const void> owner);
  void SetChannelQuantization(int32_t index, const nnapi::ChannelQuantization& quantization);
  void AddOperation(Operation operation);
  void SetPorts(OperandList inputs, OperandList outputs);
  void AllowFp16(bool allow);
  /// Checks the whole, which cannot change afterwards.
  void Finish();

  void RequireFinished() const;
  const std::vector<Operand>& operands() const { return operands_; }
  const std::vector<Operation>& operations() const { return operations_; }
  /// The operations' indices, in an order in which they can run.
  const std::vector<size_t>& order() const { return order_; }
  const OperandList& inputs() const { return inputs_; }
  const OperandList& outputs() const { return outputs_; }
  bool allows_fp16() const { return allows_fp16_; }

 private:
  void RequireUnfinished() const;
  void RequireOperands(const OperandList& indices) const;
  std::vector<size_t> FindWriters() const;

  std::vector<Operand> operands_;
  std::vector<Operation> operations_;
  std::vector<size_t> order_;  ///< Empty until finished.
  OperandList inputs_;
  OperandList outputs_;
  bool allows_fp16_ = false;
};

}  // namespace triga::bridge
