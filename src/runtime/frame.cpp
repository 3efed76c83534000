#include "runtime/frame.h"

#include <cstring>

#include "base/error.h"

namespace triga {

Frame::Frame(const Program& program, Workspace& workspace)
    : program_(program), workspace_(workspace), outputs_(program.boundary().outputs.size()) {
  for (const Tensor& tensor : program.boundary().tensors) values_.push_back({tensor.view()});
  for (const Device* allocator : program.slots().allocators) slots_.emplace_back(allocator);
  for (const auto& step : program.steps()) runners_.push_back(step->MakeRunner());
}

void Frame::SetInput(size_t index, const TensorView& tensor, const Buffer* buffer) {
  Value& value = values_[program_.boundary().inputs[index]];
  value.view.shape = tensor.shape;
  value.view.data = tensor.data;
  value.buffer = buffer;
}

std::span<const TensorView> Frame::Run() {
  workspace_.cancellation->Check();
  for (const auto& runner : runners_) {
    runner->Run(*this);
    workspace_.cancellation->Check();
  }
  for (int index = 0; index < std::ssize(outputs_); ++index) {
    const TensorId id = program_.boundary().outputs[index];
    TensorView& output = outputs_[index] = values_[id].view;
    if (program_.slots().slot_of[id] == index) continue;
    const size_t size = output.bytes();
    output.data = Reserve(index, size).data;
    if (size != 0) std::memcpy(output.data, values_[id].view.data, size);
  }
  return outputs_;
}

void Frame::PreserveOutputs() {
  for (size_t index = 0; index < outputs_.size(); ++index) slots_[index].TurnToSpare();
}

const Value& Frame::Allocate(TensorId id, const Shape& shape) {
  Value& value = values_[id];
  value.view.shape = shape;
  const Location location = Reserve(program_.slots().slot_of[id], value.view.bytes());
  value.view.data = location.data;
  value.buffer = location.buffer;
  return value;
}

Location Frame::Reserve(size_t slot, size_t size) {
  if (slot >= outputs_.size()) {
    const size_t before = slots_[slot].owned_bytes();
    const Location location = slots_[slot].Reserve(size);
    workspace_.memory.boundary_bytes += slots_[slot].owned_bytes() - before;
    return location;
  }
  try {
    return slots_[slot].Reserve(size);
  } catch (const Error& error) {
    const Graph& boundary = program_.boundary();
    throw error.At(fmt::format("output \"{}\"", boundary[boundary.outputs[slot]].name));
  }
}

}  // namespace triga
