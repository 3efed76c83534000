#pragma once

#include "drivers/cpu/kernels/kernels.h"
#include "ir/graph.h"

// Which tensors the kernels take, and how they apply an activation.
namespace triga::cpu {

inline bool IsFloat32(const Tensor& tensor) { return tensor.dtype == DType::kFloat32; }
inline bool IsByteType(DType dtype) { return dtype == DType::kInt8 || dtype == DType::kUint8; }

/// Whether an Encoding describes the tensor: float32, or 8- or 16-bit integers with one scale.
bool HasEncoding(const Tensor& tensor);
inline bool IsQuantizedBytes(const Tensor& tensor) { return IsByteType(tensor.dtype) && HasEncoding(tensor); }

/// Plain integers get a scale of 1.
Encoding EncodingOf(const Tensor& tensor);

/// The part of `activation` that kernels apply in their registers, in the units of `out` and within its range.
Bounds BoundsOf(const Function& activation, const Encoding& out = {});

/// Whether BoundsOf is all there is to the activation.
inline bool IsBoundsOnly(const Function& activation) {
  return activation.identity() || activation.kind == FunctionKind::kClamp;
}

/// Any function, with a vector kernel if there is one.
void ApplyFunction(const Kernels& kernels, const Function& function, Rows<const float> in, Rows<float> out,
                   Extent extent);

}  // namespace triga::cpu
