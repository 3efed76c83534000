#include "drivers/cpu/nesting.h"

#include "drivers/cpu/lowering.h"
#include "ir/ops/movement.h"

namespace triga::cpu {
namespace {

/// A narrower part of a pixel would share its cache lines with the rest, and be slower to use than a copy of it.
constexpr size_t kLeastNestedBytes = 64;

class Nester {
 public:
  explicit Nester(const Program& program)
      : program_(program), graph_(program.graph), nests_(graph_.tensors.size()), movable_(graph_.tensors.size()) {
    for (TensorId id = 0; id < std::ssize(movable_); ++id) {
      const Home& home = program.homes[id];
      movable_[id] =
          home.kind == Home::kArena && home.root == id && Channels(id) * SizeOf(graph_[id].dtype) >= kLeastNestedBytes;
    }
    for (const TensorId output : graph_.outputs) movable_[output] = false;
    for (const Node& node : graph_.nodes) {
      if (IsAlias(node)) movable_[node.inputs[0]] = false;
    }
    for (const std::unique_ptr<Layer>& layer : program.layers) {
      const std::vector<TensorId>& allowed = layer->may_nest;
      // A Concat may have thousands of operands.
      if (allowed.size() == layer->inputs.size() + layer->outputs.size()) continue;
      const auto pin_unless_allowed = [&](TensorId id) {
        if (id != kNone && std::find(allowed.begin(), allowed.end(), id) == allowed.end()) movable_[id] = false;
      };
      std::for_each(layer->inputs.begin(), layer->inputs.end(), pin_unless_allowed);
      std::for_each(layer->outputs.begin(), layer->outputs.end(), pin_unless_allowed);
    }
  }

  std::vector<Nest> Find() && {
    for (NodeId id = 0; id < std::ssize(graph_.nodes); ++id) {
      const Node& node = graph_.nodes[id];
      if (program_.resolver.IsResolved(id)) continue;
      if (node.op.Is<Slice>()) NestSlice(node);
      if (node.op.Is<Concat>()) NestOperands(node);
    }
    for (TensorId id = 0; id < std::ssize(nests_); ++id) {
      if (nests_[id].whole != kNone) nests_[id] = Outermost(id);
    }
    return std::move(nests_);
  }

 private:
  /// 0 if unknown.
  int64_t Channels(TensorId id) const {
    const Shape& shape = graph_[id].shape;
    return shape.ranked() && shape.rank() > 1 ? std::max<int64_t>(0, shape.back()) : 0;
  }

  /// For a tensor that is not nested, itself.
  Nest Outermost(TensorId id) const {
    Nest nest{id};
    while (nests_[nest.whole].whole != kNone) {
      nest = {nests_[nest.whole].whole, nest.first_channel + nests_[nest.whole].first_channel};
    }
    return nest;
  }

  /// The operand's value, if it is one constant number.
  std::optional<int64_t> NumberOf(TensorId id) const {
    if (!graph_.IsConstant(id) || graph_[id].shape.elements() != 1) return std::nullopt;
    return ToInts(graph_[id].view())[0];
  }

  void NestSlice(const Node& node) {
    const TensorId input = node.inputs[0];
    const Home::Kind kind = program_.HomeOf(input).kind;
    // A Slice may read through a Reshape, and then copies its elements onto themselves. The caller's may be read-only.
    const bool can_share = kind == Home::kArena || (kind == Home::kInput && program_.homes[input].root == input);
    if (!movable_[node.outputs[0]] || Channels(input) == 0 || !can_share) return;
    const std::optional<int64_t> start = NumberOf(node.inputs[1]);
    const std::optional<int64_t> axis = NumberOf(node.input(3));
    const bool is_last_axis = axis == -1 || axis == graph_[input].shape.rank() - 1;
    if (!start || !is_last_axis || (node.input(4) != kNone && NumberOf(node.inputs[4]) != 1)) return;
    nests_[node.outputs[0]] = {input, *start < 0 ? std::max<int64_t>(0, *start + Channels(input)) : *start};
  }

  /// Moves each dense tensor that some neighbouring operands make up, in order: one operand, the Slices of a Split, or
  /// the operands of an earlier Concat.
  void NestOperands(const Node& node) {
    const TensorId output = node.outputs[0];
    const Shape& shape = graph_[output].shape;
    const auto has_channels = [&](TensorId id) { return Channels(id) > 0; };
    if (!has_channels(output) || shape.Axis(node.op.As<Concat>()->axis) != shape.rank() - 1) return;
    if (!std::all_of(node.inputs.begin(), node.inputs.end(), has_channels)) return;
    TensorId whole = kNone;
    int64_t covered = 0;
    for (int64_t end = 0; const TensorId input : node.inputs) {
      const Nest nest = Outermost(input);
      if (nest.first_channel == 0) whole = nest.whole, covered = 0;
      if (nest.whole != whole || nest.first_channel != covered) whole = kNone;
      covered += Channels(input);
      end += Channels(input);
      if (whole != kNone && covered == Channels(whole) && movable_[whole]) nests_[whole] = {output, end - covered};
    }
  }

  const Program& program_;
  const Graph& graph_;
  std::vector<Nest> nests_;
  std::vector<bool> movable_;
};

}  // namespace

std::vector<Nest> FindNests(const Program& program) { return Nester(program).Find(); }

}  // namespace triga::cpu
