#include "runtime/frame.h"

#include <cstring>

#include "base/error.h"

namespace triga {

Frame::Frame(const Program& program, Workspace& workspace)
    : program_(program),
      workspace_(workspace),
      outputs_(program.boundary().outputs.size()),
      side_lanes_(program.lanes().count() - 1) {
  for (const Tensor& tensor : program.boundary().tensors) values_.push_back({tensor.view()});
  for (const Device* allocator : program.slots().allocators) slots_.emplace_back(allocator);
  for (const auto& step : program.steps()) runners_.push_back(step->MakeRunner());
  if (!side_lanes_.empty()) lane_runner_ = std::make_unique<LaneRunner>(program.lanes());
}

void Frame::SetInput(size_t index, const TensorView& tensor, const Buffer* buffer) {
  Value& value = values_[program_.boundary().inputs[index]];
  value.view.shape = tensor.shape;
  value.view.data = tensor.data;
  value.buffer = buffer;
  value.room = 0;
  value.grows = false;
}

void Frame::SetState(size_t index, const Value& state, bool grows) {
  SetInput(index, state.view, state.buffer);
  Value& value = values_[program_.boundary().inputs[index]];
  value.room = state.room;
  value.grows = grows;
}

std::span<const TensorView> Frame::Run() {
  workspace_.cancellation->Check();
  if (lane_runner_) {
    RunLanes();
  } else {
    for (int step = 0; step < std::ssize(runners_); ++step) RunStep(step, workspace_);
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

void Frame::RunStep(int step, Workspace& workspace) {
  runners_[step]->Run(*this, workspace);
  workspace.cancellation->Check();
}

void Frame::RunLanes() {
  for (auto& [workspace, profile] : side_lanes_) {
    profile.clear();
    workspace.resets = workspace_.resets;
    workspace.cancellation = workspace_.cancellation;
    workspace.ticket = workspace_.ticket;
    workspace.profile = workspace_.profile ? &profile : nullptr;
  }
  lane_runner_->Run([&](int step) {
    const int lane = program_.lanes().LaneOf(step);
    RunStep(step, lane == 0 ? workspace_ : side_lanes_[lane - 1].workspace);
  });
  for (const auto& [workspace, profile] : side_lanes_) {
    if (workspace_.profile) workspace_.profile->insert(workspace_.profile->end(), profile.begin(), profile.end());
  }
}

MemoryUse Frame::memory() const {
  MemoryUse total;
  const auto add = [&](const Workspace& workspace) {
    total.arena_bytes += workspace.scratch.size();
    total.peak_live_bytes += workspace.peak_live_bytes;
    total.boundary_bytes += workspace.boundary_bytes;
  };
  add(workspace_);
  for (const SideLane& lane : side_lanes_) add(lane.workspace);
  return total;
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
  value.room = 0;
  return value;
}

const Value& Frame::Grow(TensorId past, TensorId id, const Shape& shape) {
  const Value& from = values_[past];
  Value& value = values_[id];
  value.view.shape = shape;
  const int64_t bytes_for_row = value.matrices() * value.row_bytes();
  if (value.view.bytes() == 0) return Allocate(id, shape);
  if (value.rows() <= from.room) {
    value.view.data = from.view.data;
    value.buffer = from.buffer;
    value.room = from.room;
    return value;
  }
  // Doubling copies each row once on average, and memory that is never touched costs nothing.
  const Location location =
      Reserve(program_.slots().slot_of[id], std::min<size_t>(2 * value.view.bytes(), kMaxTensorBytes));
  value.view.data = location.data;
  value.buffer = location.buffer;
  value.room = static_cast<int64_t>(location.buffer->size()) / bytes_for_row;
  from.CopyMatrices(location.data, value.room);
  return value;
}

Location Frame::Reserve(size_t slot, size_t size) {
  if (slot >= outputs_.size()) {
    const size_t before = slots_[slot].owned_bytes();
    const Location location = slots_[slot].Reserve(size);
    if (slots_[slot].owned_bytes() != before) workspace_.boundary_bytes += slots_[slot].owned_bytes() - before;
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
