#pragma once

#include "ir/dtype.h"

namespace triga {

/// Calls visit(T{}) with the type in which elements of `dtype` are stored, unless that is kNone. A caller may have its
/// own types stand for float16 and bool.
template <class StoredFloat16 = Half, class StoredBool = bool, class Visit>
void VisitStoredType(DType dtype, const Visit& visit) {
  switch (dtype) {
    case DType::kFloat32:
      return visit(float{});
    case DType::kFloat16:
      return visit(StoredFloat16{});
    case DType::kFloat64:
      return visit(double{});
    case DType::kInt8:
      return visit(int8_t{});
    case DType::kUint8:
      return visit(uint8_t{});
    case DType::kInt16:
      return visit(int16_t{});
    case DType::kUint16:
      return visit(uint16_t{});
    case DType::kInt32:
      return visit(int32_t{});
    case DType::kUint32:
      return visit(uint32_t{});
    case DType::kInt64:
      return visit(int64_t{});
    case DType::kUint64:
      return visit(uint64_t{});
    case DType::kBool:
      return visit(StoredBool{});
    case DType::kNone:
      return;
  }
}

}  // namespace triga
