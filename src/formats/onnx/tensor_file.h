#pragma once

#include <string>

#include "base/blob.h"
#include "ir/tensor.h"

namespace triga::onnx {

struct NamedArray {
  std::string name;  ///< Empty if the file gives none.
  Array array;
};

/// Reads a .pb file that holds one TensorProto, as ONNX's test data does. Errors do not name the file.
NamedArray ReadTensorFile(const Blob& file);

}  // namespace triga::onnx
