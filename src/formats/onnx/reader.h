#pragma once

#include <string>

#include "ir/model.h"
#include "ir/ops/custom.h"

namespace triga::onnx {

/// Reads an ONNX file. Weights stay in `file`. External data is looked for in `folder`, and refused anywhere else, or
/// altogether if that is empty. Throws kUnsupported with every operator that neither Triga nor `custom_ops` has.
Model Read(const Blob& file, const std::string& folder, const CustomOpCatalog* custom_ops = nullptr);

}  // namespace triga::onnx
