#include "formats/onnx/schema.h"

#include <algorithm>

#include "base/error.h"

namespace triga::onnx {
namespace {

// For each DType, the type that it stands for exactly comes before those that are widened to it.
constexpr ElementType kElementTypes[] = {
    {1, "float32", DType::kFloat32, 32},
    {2, "uint8", DType::kUint8, 8},
    {3, "int8", DType::kInt8, 8},
    {4, "uint16", DType::kUint16, 16},
    {5, "int16", DType::kInt16, 16},
    {6, "int32", DType::kInt32, 32},
    {7, "int64", DType::kInt64, 64},
    {8, "string"},
    {9, "bool", DType::kBool, 8},
    {10, "float16", DType::kFloat16, 16},
    {11, "float64", DType::kFloat64, 64},
    {12, "uint32", DType::kUint32, 32},
    {13, "uint64", DType::kUint64, 64},
    {14, "complex64"},
    {15, "complex128"},
    {16, "bfloat16", DType::kFloat32, 16},
    {17, "float8e4m3fn"},
    {18, "float8e4m3fnuz"},
    {19, "float8e5m2"},
    {20, "float8e5m2fnuz"},
    {21, "uint4", DType::kUint8, 4},
    {22, "int4", DType::kInt8, 4},
    {23, "float4e2m1"},
    {24, "float8e8m0"},
    {25, "uint2", DType::kUint8, 2},
    {26, "int2", DType::kInt8, 2},
    {27, "float6e2m3"},
    {28, "float6e3m2"},
};

}  // namespace

const ElementType& ElementTypeOf(int64_t code) {
  if (code < 1) InvalidModel("a tensor has no element type");
  if (code > std::ssize(kElementTypes)) Unsupported("the element type numbered {} is not supported", code);
  const ElementType& type = kElementTypes[code - 1];
  if (type.dtype == DType::kNone) Unsupported("{} tensors are not supported", type.name);
  return type;
}

const ElementType& ElementTypeOf(DType dtype) {
  return *std::find_if(std::begin(kElementTypes), std::end(kElementTypes),
                       [&](const ElementType& type) { return type.dtype == dtype; });
}

DType ExactDTypeOf(int64_t code) {
  const ElementType& type = ElementTypeOf(code);
  if (type.widened()) Unsupported("{} is supported only for weights; use {} here", type.name, type.dtype);
  return type.dtype;
}

}  // namespace triga::onnx
