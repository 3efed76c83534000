#include "passes/rewriter.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "passes/cleanup.h"

namespace triga::passes {
namespace {

constexpr size_t kLargestEagerBytes = 4096;
// Reading a deferred constant recurses through those that it waits for.
constexpr int kMostDeferrals = 16;
// A chain that merges into one node would otherwise take quadratic time, in handing on its names.
constexpr size_t kMostOrigins = 512;
constexpr double kWorkForAnyGraph = 1 << 27;
constexpr double kWorkForEachConstantByte = 32;

}  // namespace

Rewriter::Rewriter(Graph& graph) : graph_(graph), work_left_(kWorkForAnyGraph) {
  for (const Tensor& tensor : graph.tensors) {
    work_left_ += kWorkForEachConstantByte * static_cast<double>(tensor.data.size());
  }
}

bool Rewriter::Spend(double work) {
  if (work > work_left_) return false;
  work_left_ -= work;
  return true;
}

bool Rewriter::Sweep(const std::vector<Rule>& rules) {
  RemoveDeadNodes(graph_);
  CountReaders();
  builder_.emplace(graph_);
  lengths_.emplace(graph_);
  followed_ = 0;

  changed_ = false;
  for (Node& node : std::exchange(graph_.nodes, {})) Visit(std::move(node), rules);

  for (TensorId& output : graph_.outputs) output = Replacement(output);
  for (Slot& slot : slots_) {
    if (slot.live) graph_.nodes.push_back(std::move(slot.node));
  }
  slots_.clear();
  return changed_;
}

void Rewriter::CountReaders() {
  facts_.resize(graph_.tensors.size());
  for (Facts& facts : facts_) facts = {.deferrals = facts.deferrals};
  for (const Node& node : graph_.nodes) Retain(node.inputs);
  Retain(graph_.outputs);
}

void Rewriter::Retain(const std::vector<TensorId>& inputs) {
  for (const TensorId input : inputs) {
    if (input != kNone) ++facts_[input].readers;
  }
}

void Rewriter::Visit(Node node, const std::vector<Rule>& rules) {
  for (TensorId& input : node.inputs) input = Replacement(input);
  current_ = Append(std::move(node));
  for (const Rule& rule : rules) {
    if (current_ == kNone) break;
    if (rule(*this, slots_[current_].node)) changed_ = true;
  }
}

// The node already counts among the readers of its inputs. Returns kNone if the builder made a constant of it, and the
// next sweep then removes what fed it.
NodeId Rewriter::Append(Node node) {
  Node named{.op = node.op, .origins = std::exchange(node.origins, {})};
  try {
    builder_->Append(std::move(node));
  } catch (const Error& error) {
    throw error.At(ToString(named));
  }
  facts_.resize(graph_.tensors.size());
  if (graph_.nodes.empty()) {
    changed_ = true;
    return kNone;
  }
  const auto id = static_cast<NodeId>(slots_.size());
  slots_.push_back({std::move(graph_.nodes.back())});
  slots_.back().node.origins = std::move(named.origins);
  graph_.nodes.clear();
  for (const TensorId output : slots_.back().node.outputs) facts_[output].producer = id;
  return id;
}

// Returns every node that went, this one first.
std::vector<NodeId> Rewriter::Remove(NodeId node) {
  slots_[node].live = false;
  std::vector<NodeId> removed = {node};
  std::vector<TensorId> pending = slots_[node].node.inputs;
  while (!pending.empty()) {
    const TensorId id = pending.back();
    pending.pop_back();
    if (id == kNone || --facts_[id].readers > 0) continue;
    const Node* producer = Producer(id);
    const auto is_read = [&](TensorId output) { return facts_[output].readers > 0; };
    if (!producer || std::any_of(producer->outputs.begin(), producer->outputs.end(), is_read)) continue;
    slots_[facts_[id].producer].live = false;
    removed.push_back(facts_[id].producer);
    pending.insert(pending.end(), producer->inputs.begin(), producer->inputs.end());
  }
  return removed;
}

TensorId Rewriter::Replacement(TensorId id) const {
  return id == kNone || facts_[id].replacement == kNone ? id : facts_[id].replacement;
}

const Node* Rewriter::Producer(TensorId id) const {
  if (id == kNone || facts_[id].producer == kNone) return nullptr;
  const Slot& slot = slots_[facts_[id].producer];
  return slot.live ? &slot.node : nullptr;
}

Lengths& Rewriter::lengths() {
  while (followed_ < slots_.size()) lengths_->Follow(slots_[followed_++].node);
  return *lengths_;
}

TensorId Rewriter::AddTensor(Tensor tensor) {
  const TensorId id = graph_.AddTensor(std::move(tensor));
  facts_.resize(graph_.tensors.size());
  return id;
}

TensorId Rewriter::Vector(const Ints& values) {
  const TensorId id = builder_->Vector(values);
  facts_.resize(graph_.tensors.size());
  return id;
}

TensorId Rewriter::Scalar(float value) { return AddTensor({.data = Blob::Copy(std::as_bytes(std::span(&value, 1)))}); }

TensorId Rewriter::Computed(Tensor type, std::span<const TensorId> sources, std::function<Blob()> compute) {
  int deferrals = 1;
  for (const TensorId source : sources) {
    if (source != kNone) deferrals = std::max(deferrals, facts_[source].deferrals + 1);
  }
  const size_t size = type.type().bytes();
  const bool defer = size > kLargestEagerBytes && deferrals <= kMostDeferrals;
  type.data = defer ? Blob::Lazy(size, std::move(compute)) : compute();
  const TensorId id = AddTensor(std::move(type));
  facts_[id].deferrals = defer ? deferrals : 0;
  return id;
}

TensorId Rewriter::Add(const Op& op, std::vector<TensorId> inputs) { return AddLike(kNone, op, std::move(inputs)); }

TensorId Rewriter::AddLike(TensorId like, const Op& op, std::vector<TensorId> inputs) {
  return AddFor({&slots_[current_].node}, op, std::move(inputs), like);
}

TensorId Rewriter::AddFor(std::initializer_list<const Node*> nodes, const Op& op, std::vector<TensorId> inputs,
                          TensorId like) {
  const TensorId output = AddTensor(
      like == kNone ? Tensor{} : Tensor{.dtype = graph_[like].dtype, .quantization = graph_[like].quantization});
  std::vector<Origin> origins;
  for (const Node* node : nodes) origins.insert(origins.end(), node->origins.begin(), node->origins.end());
  Add({op, std::move(inputs), {output}, std::move(origins)});
  return output;
}

void Rewriter::Add(Node node) {
  Retain(node.inputs);
  Append(std::move(node));
}

bool Rewriter::Become(const Op& op, std::vector<TensorId> inputs, const Node* main) {
  const Node& replaced = slots_[current_].node;
  if (!main) main = &replaced;
  Retain(inputs);
  std::vector<NodeId> removed = Remove(current_);
  std::sort(removed.begin(), removed.end());
  const auto is_main = [&](NodeId id) { return &slots_[id].node == main; };
  const auto gone_main = std::find_if(removed.begin(), removed.end(), is_main);
  std::vector<Origin> origins;
  if (gone_main == removed.end()) {
    origins = main->origins;
  } else {
    origins = std::move(slots_[*gone_main].node.origins);
    removed.erase(gone_main);
  }
  for (const NodeId id : removed) {
    const std::vector<Origin>& absorbed = slots_[id].node.origins;
    const size_t room = kMostOrigins - std::min(origins.size(), kMostOrigins);
    std::copy_n(absorbed.begin(), std::min(absorbed.size(), room), std::back_inserter(origins));
  }
  current_ = Append({op, std::move(inputs), replaced.outputs, std::move(origins)});
  return true;
}

bool Rewriter::Forward(std::span<const TensorId> replacements) {
  const std::vector<TensorId>& outputs = slots_[current_].node.outputs;
  for (size_t index = 0; index < outputs.size(); ++index) {
    const TensorId replacement = replacements[index];
    facts_[outputs[index]].replacement = replacement;
    facts_[replacement].readers += std::exchange(facts_[outputs[index]].readers, 0);
    if (graph_[replacement].name.empty()) NameAfter(replacement, outputs[index]);
  }
  Remove(std::exchange(current_, kNone));
  return true;
}

void Rewriter::NameAfter(TensorId id, TensorId source) {
  if (!graph_[source].name.empty()) graph_[id].name = graph_[source].name;
}

}  // namespace triga::passes
