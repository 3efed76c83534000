#pragma once

#include "formats/tflite/file.h"
#include "ir/graph.h"

namespace triga::tflite {

/// A tensor as the file declares it. Only the shapes of inputs, constants and variables can be relied on.
struct DeclaredTensor {
  /// A complex tensor is two of `tensor`, and a handle is only the name of a variable.
  enum class Kind : uint8_t { kPlain, kComplex, kHandle };

  /// A constant's data is dense, in whole bytes. A variable's is its first value.
  Tensor tensor;
  Kind kind = Kind::kPlain;
  bool variable = false;
  /// Integers of over 16 bits are indices as a rule, whatever scale they carry, so theirs is kept apart.
  std::shared_ptr<const Quantization> wide_quantization;
};

std::string TensorName(Table table);

/// Errors name the tensor.
DeclaredTensor ReadTensor(const File& file, Table table);

/// The elements of a tensor that is stored in compressed rows or blocks, with zeros between them.
Blob Densify(Table sparsity, const Tensor& sparse);

}  // namespace triga::tflite
