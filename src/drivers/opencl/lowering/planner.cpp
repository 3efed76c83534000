#include "drivers/opencl/lowering/planner.h"

#include <algorithm>

#include "base/arena_plan.h"
#include "base/error.h"
#include "drivers/opencl/lowering/chain.h"
#include "drivers/opencl/lowering/operators.h"

namespace triga::opencl {

Value Constants::Find(const std::string& key, FunctionRef<Value()> make) {
  const std::lock_guard lock(mutex_);
  Value& value = values_[key];
  if (!value) value = make();
  return value;
}

Planner::Planner(const Target& target, const Graph& graph, const ShapeResolver& resolver, Constants& constants,
                 std::span<const TensorView> inputs)
    : target_(target),
      graph_(graph),
      resolver_(resolver),
      constants_(constants),
      uses_(graph),
      shapes_(resolver.Resolve(inputs)),
      values_(graph.tensors.size()),
      absorbed_(graph.nodes.size()) {}

Plan Planner::Run() && {
  plan_.fault_word = Upload(Array::Of<int32_t>({}, {kNoFault}).view()).block;
  plan_.inputs.resize(graph_.inputs.size());
  for (NodeId id = 0; id < graph_.nodes.size(); ++id) {
    if (absorbed_[id] || resolver_.IsResolved(id)) continue;
    node_ = &graph_.nodes[id];
    origins_ = node_->origins;
    if (const TensorId output = node_->outputs[0]; TypeOf(output).shape.elements() == 0) {
      Write(output, TemporaryFor(output));
      continue;
    }
    try {
      Lower(*this, *node_);
    } catch (const Error& error) {
      throw error.At(ToString(*node_));
    }
  }
  for (const TensorId id : graph_.outputs) AddOutput(id);
  PlaceTemporaries();
  return std::move(plan_);
}

std::vector<TensorView> Planner::OperandsOf(const Node& node) const {
  std::vector<TensorView> operands;
  for (const TensorId id : node.inputs) operands.push_back(id == kNone ? TensorView{} : shapes_[id]);
  return operands;
}

Value Planner::Read(TensorId id) {
  if (id == kNone) return {};
  Value& value = values_[id];
  if (value) return value;
  if (graph_.IsConstant(id)) {
    value = constants_.Find(fmt::format("tensor {}", id), [&] { return Upload(id); });
  } else if (uses_.producer(id) != kNone) {
    value = Upload(shapes_[id]);  // Its node was resolved with the shapes.
  } else {
    value = Temporary(TypeOf(id).dtype, TypeOf(id).shape);
    value.block->memory = target_.device->Allocate(value.block->bytes);
    plan_.inputs[std::find(graph_.inputs.begin(), graph_.inputs.end(), id) - graph_.inputs.begin()] = value.block;
  }
  return value;
}

bool Planner::Available(TensorId id) const {
  return id == kNone || values_[id] || uses_.producer(id) == kNone || resolver_.IsResolved(uses_.producer(id));
}

const Node* Planner::Follower(TensorId id) const {
  const NodeId reader = uses_.OnlyReader(id);
  if (reader == kNone) return nullptr;
  const Node& node = graph_.nodes[reader];
  const bool ready = std::all_of(node.inputs.begin(), node.inputs.end(),
                                 [&](TensorId input) { return input == id || Available(input); });
  return ready && TypeOf(node.outputs[0]).shape == TypeOf(id).shape ? &node : nullptr;
}

void Planner::Absorb(const Node& follower) {
  absorbed_[&follower - graph_.nodes.data()] = true;
  origins_.insert(origins_.end(), follower.origins.begin(), follower.origins.end());
}

Value Planner::Temporary(DType dtype, const Shape& shape) const {
  return Value::Filling(std::make_shared<Block>(Block{Narrow(shape.elements()) * SizeOf(dtype)}), dtype, shape);
}

Value Planner::TemporaryFor(TensorId id) const {
  const TensorView& type = TypeOf(id);
  return Temporary(IsFloat(type.dtype) ? target_.style.storage() : type.dtype, type.shape);
}

Value Planner::Upload(const TensorView& view) const {
  Value value = Temporary(view.dtype, view.shape);
  value.block->memory = target_.device->Upload({view.as<const std::byte>(), view.bytes()});
  return value;
}

Value Planner::Upload(TensorId id) const {
  if (id == kNone) return {};
  const Tensor& tensor = graph_[id];
  Value value = Temporary(tensor.dtype, tensor.shape);
  value.block->memory = target_.device->Upload(tensor.data.bytes());
  tensor.data.Evict();
  return value;
}

Value Planner::Copy(const Value& value, DType dtype) {
  const Value copy = Temporary(dtype, value.shape);
  Chain(value).StoreIn(*this, copy);
  return copy;
}

Value Planner::Dense(const Value& value) {
  if (!value.dense()) return Copy(value, value.dtype);
  return Value::Filling(value.block, value.dtype, value.shape);
}

Value Planner::DenseReal(const Value& value) {
  const DType storage = target_.style.storage();
  return value.dtype == storage ? Dense(value) : Copy(value, storage);
}

Value Planner::Reshaped(const Value& value, const Shape& to) {
  if (const std::optional<Value> view = value.Reshaped(to)) return *view;
  return Value::Filling(Dense(value).block, value.dtype, to);
}

void Planner::Add(Launch launch) {
  const std::array<int64_t, 3>& items = launch.grids.front().items;
  if (std::find(items.begin(), items.end(), 0) != items.end()) return;
  launch.origins = origins_;
  plan_.launches.push_back(std::move(launch));
}

int Planner::AddFault(std::string_view problem) {
  plan_.faults.push_back(fmt::format("{}: {}", ToString(*node_), problem));
  return static_cast<int>(plan_.faults.size()) - 1;
}

/// A temporary that already holds the output, and nothing else, leaves the arena and becomes it.
void Planner::AddOutput(TensorId id) {
  const TensorView& type = TypeOf(id);
  Value value = Read(id);
  if (value.block->memory || value.block->bytes != type.bytes() || value.dtype != type.dtype || !value.dense()) {
    origins_ = graph_.nodes[uses_.producer(id)].origins;
    const Value copy = Temporary(type.dtype, type.shape);
    Chain(value).CastInto(*this, copy);
    value = copy;
  }
  value.block->memory = target_.device->Allocate(value.block->bytes);
  plan_.outputs.push_back(value.block);
  plan_.output_shapes.push_back(type.shape);
}

void Planner::PlaceTemporaries() {
  std::map<Block*, size_t> indices;
  std::vector<Lifetime> lifetimes;
  for (int step = 0; step < plan_.launches.size(); ++step) {
    for (const Argument& argument : plan_.launches[step].arguments) {
      const auto* block = std::get_if<std::shared_ptr<Block>>(&argument);
      if (!block || (*block)->memory) continue;
      const auto [entry, is_new] = indices.emplace(block->get(), lifetimes.size());
      if (is_new) lifetimes.push_back({std::max<size_t>((*block)->bytes, 1), step});
      lifetimes[entry->second].last = step;
    }
  }
  const Device& device = *target_.device;
  const ArenaPlan arena = PlanArena(lifetimes, std::max(device.hardware.buffer_alignment, kAlignment));
  plan_.arena = device.Allocate(arena.size);
  for (const auto& [block, index] : indices)
    block->memory = device.Part(plan_.arena, arena.offsets[index], lifetimes[index].size);
}

}  // namespace triga::opencl
