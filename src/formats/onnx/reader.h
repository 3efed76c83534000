#pragma once

#include <string>

#include "ir/model.h"
#include "ir/ops/custom.h"
#include "ir/survey.h"

namespace triga::onnx {

/// Reads an ONNX file. Weights stay in `file`. External data is looked for in `folder`, and refused anywhere else, or
/// altogether if that is empty. Throws kUnsupported with every operator that neither Triga nor `custom_ops` has.
Model Read(const Blob& file, const std::string& folder, const CustomOpCatalog* custom_ops = nullptr);

/// Reads what it can of a file that refers to no other.
Survey SurveyNodes(const Blob& file, const CustomOpCatalog* custom_ops);

}  // namespace triga::onnx
