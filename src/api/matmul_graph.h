#pragma once

#include "device/driver.h"
#include "ir/model.h"

// A matrix product as a graph, in the forms that triga/driver.h promises to drivers.
namespace triga {

/// The type of the origin of the node that multiplies.
inline constexpr const char* kProductOperator = "MatMul";

/// A caller's B. With `scales`, its values are 4-bit, and each `block` rows share a row of scales.
struct RightOperand {
  TensorView values;
  TensorView scales;
  int64_t block = 0;
};

/// How A or C lies in memory.
struct MatrixFormat {
  /// [rows, columns] or, with a width, [columns / width, rows, width].
  TensorView WithRows(int64_t rows) const;

  DType dtype = DType::kNone;
  int64_t columns = 0;  ///< Padding included.
  int64_t width = 0;    ///< Of a slab; 0 for plain rows.
};

struct ProductFormat {
  MatrixFormat a;
  MatrixFormat c;
};

/// Throws kInvalidArgument if `b` is not one that triga/matmul.h allows, and kDevice if `layout` makes no sense.
ProductFormat FormatOf(const RightOperand& b, const MatMulLayout& layout);

/// A model with a copy of `b`, which is not empty. 4-bit weights become float32 unless `device` takes them.
Model ProductModel(const RightOperand& b, const ProductFormat& format, const Driver& device);

}  // namespace triga
