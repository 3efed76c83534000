#pragma once

#include "drivers/rknn/buffer.h"
#include "drivers/rknn/weights.h"
#include "ir/ops/elementwise.h"

namespace triga::rknn {

/// What the CPU does to each of the NPU's sums: activation(sum * scale + offset), with those of its column.
struct Ending {
  bool empty() const { return scales.empty() && activation.identity(); }

  std::vector<double> scales;  ///< None for 1 and 0.
  std::vector<double> offsets;
  Function activation;
};

struct ProductDefinition {
  abi::ProductType type;
  Encoding a;  ///< As the NPU is to have it.
  int64_t depth;
  int64_t columns;
  Ending ending;
};

/// A or C of a run: in rows, or in slabs as [columns / width, rows, width].
struct Matrix {
  Operand operand;
  Encoding encoding;
  int64_t width = 0;
};

/// C = A x B of any size, for a constant B, on as many cores as are worth it. Safe to run from several threads at once.
class Product {
 public:
  Product(const Device& device, ProductDefinition definition, const Placed& b, int32_t priority)
      : device_(device),
        definition_(std::move(definition)),
        weights_(device, definition_.type, b, definition_.depth, definition_.columns),
        priority_(priority) {}

  const ProductDefinition& definition() const { return definition_; }

  /// The NPU reads A and writes C where they lie, if they are native and in its memory.
  void Run(triga_driver_call& call, const Matrix& a, const Matrix& c, int64_t rows) const;

 private:
  class Pass;

  const Device& device_;
  ProductDefinition definition_;
  Weights weights_;
  int32_t priority_;
};

}  // namespace triga::rknn
