#include "bridges/common/part.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace triga::bridge {
namespace {

size_t SizeOf(const Tensor& tensor) {
  size_t size = triga_dtype_size(tensor.dtype);
  for (const int64_t length : std::span(tensor.shape, tensor.rank)) {
    if (__builtin_mul_overflow(size, length, &size)) throw Error(TRIGA_LIMIT_EXCEEDED, "a tensor's size overflows");
  }
  return size;
}

Tensor FixedShapeOf(const triga_tensor_info& info) {
  Tensor tensor{.dtype = info.dtype, .rank = -1};
  if (info.rank < 0 || std::count(info.shape, info.shape + info.rank, -1) > 0) return tensor;
  SetShape(tensor, std::span(info.shape, info.rank));
  tensor.size = SizeOf(tensor);
  return tensor;
}

}  // namespace

Part::Part(Session session, const Settings& settings) : session_(std::move(session)) {
  for (const triga_tensor_info* input : session_.Inputs()) input_types_.push_back(input->dtype);
  for (const triga_tensor_info* output : session_.Outputs()) outputs_.push_back(FixedShapeOf(*output));
  settings.NotePlacement(session_);
}

Part::Runner Part::TakeRunner() {
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) return {Request(session_), std::vector<void*>(outputs_.size())};
  Runner runner = std::move(idle_.back());
  idle_.pop_back();
  return runner;
}

void Part::Run(Operands& operands) {
  Runner runner = TakeRunner();
  for (size_t index = 0; index < input_types_.size(); ++index) {
    Tensor input{.dtype = input_types_[index]};
    operands.Describe(index, input);
    runner.request.SetInput(index, input);
  }
  for (size_t index = 0; index < outputs_.size(); ++index) {
    const Tensor* fixed = FixedOutput(index);
    if (fixed == nullptr) continue;
    void* destination = runner.destinations[index] = operands.Allocate(index, *fixed);
    const bool aligned = reinterpret_cast<uintptr_t>(destination) % triga_dtype_size(fixed->dtype) == 0;
    runner.request.SetOutputMemory(index, aligned ? destination : nullptr, fixed->size);
  }
  runner.request.Run();
  for (size_t index = 0; index < outputs_.size(); ++index) {
    const Tensor output = runner.request.Output(index);
    void* destination = FixedOutput(index) ? runner.destinations[index] : operands.Allocate(index, output);
    if (destination && destination != output.data && output.size > 0)
      std::memcpy(destination, output.data, output.size);
  }
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(runner));
}

Session OpenCutOut(std::string_view model, const Settings& settings) {
  try {
    return {model.data(), model.size(), settings.ToOptions()};
  } catch (const Error& error) {
    if (error.status() != TRIGA_UNSUPPORTED || settings.HasFallback()) throw;
    return OpenCutOut(model, settings.WithFallback());
  }
}

}  // namespace triga::bridge
