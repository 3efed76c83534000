#pragma once

#include <array>

#include "drivers/cpu/lowering.h"

namespace triga::cpu {

/// Elements of some tensor: element (i0, i1, ...) is at offset + i0 * strides[0] + i1 * strides[1] + ...
struct View {
  static View Dense(const Shape& shape) { return {shape, DenseStrides(shape)}; }
  static View Of(const Binding& binding, TensorId id) { return {binding.ShapeOf(id), binding.Strides(id)}; }

  Shape shape;
  Shape strides;
  int64_t offset = 0;
};

/// A tensor read through the Transposes, Slices and Expands that make it, so that they need not copy anything.
class Source {
 public:
  Source(const Lowering& lowering, TensorId tensor);

  /// Whether the node's output can be a View of its first input.
  static bool IsView(const Graph& graph, const Node& node);

  /// The tensor behind it, which has memory.
  TensorId root() const { return root_; }
  View Resolve(const Binding& binding) const;

 private:
  struct Step {
    const Node* node;
    int64_t index;  ///< Of a Gather.
  };

  TensorId root_;
  std::vector<Step> steps_;
};

/// Nested loops over a shape that `kOperands` tensors are walked through together, with as few axes as they allow.
template <size_t kOperands>
class Loops {
 public:
  using Offsets = std::array<int64_t, kOperands>;

  struct Axis {
    int64_t length = 1;
    Offsets steps = {};
  };

  /// Adds the next axis inwards.
  void Add(const Axis& axis) {
    if (axis.length == 1) return;
    bool merges = !axes_.empty();
    for (size_t operand = 0; merges && operand < kOperands; ++operand) {
      merges = axes_.back().steps[operand] == axis.steps[operand] * axis.length;
    }
    if (merges) {
      axes_.back() = {axes_.back().length * axis.length, axis.steps};
    } else {
      axes_.push_back(axis);
    }
  }

  const std::vector<Axis>& axes() const { return axes_; }

  /// Takes an axis out, for a kernel to loop over. Gives one of length 1 if there is no such axis.
  Axis Remove(int64_t index) {
    if (index < 0) return {};
    const Axis axis = axes_[index];
    axes_.erase(axes_.begin() + index);
    return axis;
  }
  Axis RemoveInnermost() { return Remove(std::ssize(axes_) - 1); }

  int64_t count() const {
    int64_t product = 1;
    for (const Axis& axis : axes_) product *= axis.length;
    return product;
  }

  /// Of turn `index`, counted through all the loops.
  Offsets OffsetsOf(int64_t index) const {
    Offsets offsets = {};
    for (auto axis = axes_.rbegin(); index > 0; index /= axis->length, ++axis) {
      const int64_t position = index % axis->length;
      for (size_t operand = 0; operand < kOperands; ++operand) offsets[operand] += position * axis->steps[operand];
    }
    return offsets;
  }

 private:
  std::vector<Axis> axes_;
};

}  // namespace triga::cpu
