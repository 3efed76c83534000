#pragma once

#include "ir/op.h"

// Operators that change how values are stored.
namespace triga {

/// (x) -> x as another type. Floats become integers by truncation, saturating, and NaN becomes 0; integers wrap.
/// A quantized x gives its real values, so a Cast to float32 dequantizes.
struct Cast {
  static constexpr OpTraits kTraits{.name = "Cast", .reads = Reads::kStorage};
  void Fields(auto& field) { field("to", to); }
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;

  DType to = DType::kFloat32;
};

/// (x) -> the real values of x, which is float or quantized, in the type and quantization of the output tensor.
/// Ties round to even, and the result saturates.
struct Quantize {
  static constexpr OpTraits kTraits{.name = "Quantize", .reads = Reads::kStorage};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;
};

/// (x) -> the same stored integers under the output tensor's quantization, or under none.
/// It joins the two views that ONNX has of a quantized tensor: plain integers, and the reals that they stand for.
struct Reinterpret {
  static constexpr OpTraits kTraits{.name = "Reinterpret", .reads = Reads::kStorage};
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, Operands out) const;
};

}  // namespace triga
