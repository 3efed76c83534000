#pragma once

#include <string>

#include "base/blob.h"
#include "ir/tensor.h"

namespace triga::samples {

/// A NumPy .npy file of any version, byte order and axis order. Throws kInvalidArgument with what is wrong.
Array ReadNpy(Bytes file);

/// Writes the stored values, whole or not at all.
void WriteNpy(const std::string& path, const TensorView& tensor);

}  // namespace triga::samples
