#pragma once

#include "base/function_ref.h"
#include "drivers/opencl/lowering/value.h"
#include "ir/shape_resolver.h"

namespace triga::opencl {

/// A region's weights on the device, made when first asked for and then shared by all its shapes. Safe to share
/// between threads.
class Constants {
 public:
  Value Find(const std::string& key, FunctionRef<Value()> make);

 private:
  std::mutex mutex_;
  std::map<std::string, Value> values_;
};

/// What the fault word holds until a kernel lowers it to the number of a fault.
inline constexpr int32_t kNoFault = INT32_MAX;

/// A region as calls of kernels, for one set of input shapes. Every block that they use has memory.
struct Plan {
  std::vector<Launch> launches;
  std::vector<std::shared_ptr<Block>> inputs;  ///< Null for one whose elements no kernel reads.
  std::vector<std::shared_ptr<Block>> outputs;
  std::vector<Shape> output_shapes;
  Memory arena;  ///< The temporaries are parts of it.
  std::shared_ptr<Block> fault_word;
  std::vector<std::string> faults;  ///< What each number in the fault word means.
};

/// Turns a region into a Plan. The functions of operators.h do so for one node, through this class.
class Planner {
 public:
  /// `inputs` are those of PreparedRegion::Bind.
  Planner(const Target& target, const Graph& graph, const ShapeResolver& resolver, Constants& constants,
          std::span<const TensorView> inputs);

  Plan Run() &&;

  const Target& target() const { return target_; }
  const Graph& graph() const { return graph_; }
  Constants& constants() const { return constants_; }

  // The graph's tensors.
  const TensorView& TypeOf(TensorId id) const { return shapes_[id]; }
  /// The types of a node's operands, with the values of those that its output's shape depends on.
  std::vector<TensorView> OperandsOf(const Node& node) const;
  /// No value for kNone.
  Value Read(TensorId id);
  void Write(TensorId id, Value value) { values_[id] = std::move(value); }

  // Fusion.
  /// The one node that reads `id`, if it keeps the shape and could run now but for `id`; otherwise null.
  const Node* Follower(TensorId id) const;
  /// Says that the present node's next launch also does the work of `follower`.
  void Absorb(const Node& follower);

  // Memory.
  Value Temporary(DType dtype, const Shape& shape) const;
  /// A temporary for tensor `id`, in the style's storage if it holds real numbers.
  Value TemporaryFor(TensorId id) const;
  Value Upload(const TensorView& view) const;
  /// A constant, in memory that is freed with the value.
  Value Upload(TensorId id) const;

  // Layouts. Each copies only if it must.
  /// Row-major, from the start of a block.
  Value Dense(const Value& value);
  /// The same, in the style's storage.
  Value DenseReal(const Value& value);
  Value Reshaped(const Value& value, const Shape& to);

  void Add(Launch launch);
  /// The number with which a kernel reports that the present node met `problem`, in fault_word().
  int AddFault(std::string_view problem);
  const std::shared_ptr<Block>& fault_word() const { return plan_.fault_word; }

 private:
  bool Available(TensorId id) const;
  Value Copy(const Value& value, DType dtype);
  void AddOutput(TensorId id);
  void PlaceTemporaries();

  const Target& target_;
  const Graph& graph_;
  const ShapeResolver& resolver_;
  Constants& constants_;
  const Uses uses_;
  const ResolvedShapes shapes_;

  std::vector<Value> values_;
  std::vector<bool> absorbed_;
  const Node* node_ = nullptr;
  std::vector<Origin> origins_;  ///< Of the present node and those that it has absorbed.
  Plan plan_;
};

}  // namespace triga::opencl
