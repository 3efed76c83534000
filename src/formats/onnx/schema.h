#pragma once

#include <cstdint>
#include <string_view>

#include "foreign/onnx/fields.h"
#include "ir/dtype.h"

namespace triga::onnx {

/// The newest version of the default operator set that the importers were written against.
inline constexpr int64_t kNewestOpset = 29;

/// One of ONNX's element types.
struct ElementType {
  /// Whether Triga holds the values in a wider type than ONNX does, as it does for int4 and bfloat16.
  bool widened() const { return bits != 8 * SizeOf(dtype); }

  int64_t code = 0;
  std::string_view name;
  DType dtype = DType::kNone;  ///< kNone if Triga cannot hold its values.
  size_t bits = 0;
};

/// The type of that code. Throws kUnsupported if Triga cannot hold its values.
const ElementType& ElementTypeOf(int64_t code);
const ElementType& ElementTypeOf(DType dtype);

/// The same, for a tensor that Triga must compute or hand over, so that a widened type will not do.
DType ExactDTypeOf(int64_t code);

}  // namespace triga::onnx
