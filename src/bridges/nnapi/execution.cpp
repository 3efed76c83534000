#include "bridges/nnapi/execution.h"

#include <chrono>

#include "bridges/nnapi/result.h"

namespace triga::bridge {

Execution::Execution(std::shared_ptr<Compilation> compilation)
    : compilation_(std::move(compilation)), part_(compilation_->part()) {
  const Model& model = compilation_->model();
  for (const uint32_t input : model.inputs()) inputs_.push_back({model.operands()[input]});
  for (const uint32_t output : model.outputs()) outputs_.push_back({model.operands()[output]});
}

void Execution::RequirePreparing() const {
  RequireState(stage_ == Stage::kPreparing, "the execution has been started");
}

void Execution::Bind(std::vector<Port>& ports, int32_t index, const nnapi::OperandType* type, ClientBuffer buffer) {
  RequirePreparing();
  RequireData(index >= 0 && index < std::ssize(ports), "the model has no input or output of that index");
  Port& port = ports[index];
  RequireState(!port.buffer, "that input or output has been set");
  Operand operand = port.operand;
  if (type != nullptr) {
    const Operand given(*type);
    RequireData(given.code == operand.code && Fits(given.shape, operand.shape), "the type differs from the model's");
    operand.shape = given.shape;
  }
  const std::optional<size_t> size = operand.Size();
  const bool is_input = &ports == &inputs_;
  RequireData(size || !is_input, "an input's shape must be given in full, in the model or here");
  RequireData(!size || *size == buffer.bytes.size() || (!is_input && buffer.bytes.data() == nullptr),
              "the length is not that of the operand's type");
  port = {std::move(operand), std::move(buffer)};
}

void Execution::SetInput(int32_t index, const nnapi::OperandType* type, ClientBuffer buffer) {
  Bind(inputs_, index, type, std::move(buffer));
}

void Execution::SetOutput(int32_t index, const nnapi::OperandType* type, ClientBuffer buffer) {
  Bind(outputs_, index, type, std::move(buffer));
}

void Execution::MeasureTiming(bool measure) {
  RequirePreparing();
  RequireData(compilation_->measurable(), "timing needs a compilation that was created for one device");
  measures_ = measure;
}

void Execution::Start() {
  RequirePreparing();
  for (const std::vector<Port>* ports : {&inputs_, &outputs_}) {
    for (const Port& port : *ports) RequireData(port.buffer.has_value(), "an input or output has not been set");
  }
  stage_ = Stage::kComputing;
}

void Execution::Compute() {
  const auto start = std::chrono::steady_clock::now();
  try {
    part_.Run(*this);
  } catch (...) {
    stage_ = Stage::kFailed;
    throw;
  }
  nanoseconds_ = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  stage_ = Stage::kCompleted;
  for (int32_t index = 0; index < std::ssize(outputs_); ++index) RequireOutputFitted(index);
}

void Execution::Describe(size_t input, Tensor& tensor) {
  const Port& port = inputs_[input];
  SetShape(tensor, port.operand.shape);
  tensor.data = port.buffer->bytes.data();
  tensor.size = port.buffer->bytes.size();
}

void* Execution::Allocate(size_t output, const Tensor& tensor) {
  Port& port = outputs_[output];
  Lengths shape(tensor.shape, tensor.shape + tensor.rank);
  if (shape.empty() && !port.operand.scalar()) shape = {1};
  RequireData(Fits(shape, port.operand.shape), "an output's shape differs from the one declared for it");
  port.operand.shape = std::move(shape);
  const std::span<std::byte> bytes = port.buffer->bytes;
  port.too_small = bytes.data() != nullptr && bytes.size() < tensor.size;
  return port.too_small ? nullptr : bytes.data();
}

const Execution::Port& Execution::CompletedOutput(int32_t index) const {
  RequireState(stage_ == Stage::kCompleted, "the execution has not completed");
  RequireData(index >= 0 && index < std::ssize(outputs_), "the model has no output of that index");
  return outputs_[index];
}

const Lengths& Execution::OutputShape(int32_t index) const { return CompletedOutput(index).operand.shape; }

void Execution::RequireOutputFitted(int32_t index) const {
  if (CompletedOutput(index).too_small) throw Misuse(Result::kOutputTooSmall, "an output's buffer is too small");
}

uint64_t Execution::Nanoseconds(nnapi::Duration kind) const {
  RequireState(stage_ == Stage::kCompleted, "the execution has not completed");
  RequireData(static_cast<uint32_t>(kind) <= static_cast<uint32_t>(nnapi::Duration::kFencedInDriver),
              "there is no such duration");
  const bool in_driver = kind == nnapi::Duration::kInDriver || kind == nnapi::Duration::kFencedInDriver;
  return measures_ && in_driver ? nanoseconds_ : UINT64_MAX;
}

}  // namespace triga::bridge
