#pragma once

#include "drivers/cpu/layers/ending.h"
#include "drivers/cpu/layers/packing.h"
#include "drivers/cpu/lowering.h"

namespace triga::cpu {

/// The rate at which weights reach one core from memory, as measured on an Ice Lake Xeon.
inline constexpr double kBytesPerCycle = 4;

/// One call's worth of a product.
struct ProductCall {
  Patches a;
  int64_t rows = 0;
  Interval panels;
  Spot out;  ///< Of row 0 and column 0, within the Ending's tensors.
  std::byte* scratch = nullptr;
};

/// Packed weights and the arithmetic that goes with them, float or integer. Convolutions add only the geometry.
class Product {
 public:
  virtual ~Product() = default;

  const Panels& panels() const { return panels_; }
  /// Of an element of the left operand, once staged.
  size_t staged_size() const { return staged_size_; }
  size_t weight_bytes() const { return weight_bytes_; }
  /// Whether the input's elements are already what the kernel reads.
  bool reads_in_place() const { return reads_in_place_; }
  /// Whether it multiplies float32 operands in float16.
  virtual bool is_half() const { return false; }

  /// Copies input elements to the form that the kernel reads.
  virtual void Stage(const std::byte* from, std::byte* to, int64_t count) const = 0;
  /// Writes staged elements that stand for zero.
  virtual void StageZeros(const Frame& frame, std::byte* to, int64_t count) const = 0;

  virtual size_t ScratchBytes(int64_t rows) const = 0;
  virtual void Multiply(const Frame& frame, const Ending& ending, const ProductCall& call) const = 0;

 protected:
  Panels panels_;
  size_t staged_size_ = sizeof(float);
  size_t weight_bytes_ = 0;
  bool reads_in_place_ = true;
};

/// The columns of a node's weights, and of its bias, that one product covers.
struct ProductSource {
  const Node& node;
  WeightMatrix matrix;  ///< Its depths are in runs of `run_length`, before any padding.
  int64_t run_length = 0;
  int64_t first_channel = 0;  ///< The output channel of column 0.
};

/// How many times as fast a float product is expected to be in float16. It is 1, and MakeFloatProduct keeps to float32,
/// if the user or the processor does not allow float16, or if the conversions would cost more than it saves.
double HalfSpeedup(const Lowering& lowering, int64_t depth, int64_t columns);

std::unique_ptr<Product> MakeFloatProduct(Lowering& lowering, const ProductSource& source);
std::unique_ptr<Product> MakeIntegerProduct(Lowering& lowering, const ProductSource& source);

/// The bias of a Conv, ConvTranspose or MatMul, or null.
inline const Tensor* BiasOf(const Graph& graph, const Node& node) {
  return node.input(2) == kNone ? nullptr : &graph[node.inputs[2]];
}

// The algorithms for nodes with constant weights. MakeWinograd gives null where it would not be the faster.
bool IsDepthwise(const Graph& graph, const Node& node);
std::unique_ptr<WeightedLayer> MakeDepthwise(Lowering& lowering, const Node& node);
std::unique_ptr<WeightedLayer> MakeWinograd(Lowering& lowering, const Node& node);
std::unique_ptr<WeightedLayer> MakeDirect(Lowering& lowering, const Node& node);

}  // namespace triga::cpu
