#pragma once

#include <string>
#include <string_view>

#include "ir/model.h"
#include "ir/ops/custom.h"
#include "ir/survey.h"

namespace triga::tflite {

/// "tflite" or "circle" if `file` is marked as one of them; otherwise empty.
std::string_view FormatOf(Bytes file);

/// Reads a TFLite or Circle file. Weights stay in `file`. With no `signature`, the result is the first subgraph under
/// its tensors' names; with one, it is that entry point under the signature's names.
/// Throws kUnsupported with every operator that neither Triga nor `custom_ops` has.
Model Read(const Blob& file, std::string_view signature = {}, const CustomOpCatalog* custom_ops = nullptr);

/// Reads what it can of that entry point.
Survey SurveyNodes(const Blob& file, std::string_view signature, const CustomOpCatalog* custom_ops);

bool IsNnpackage(const std::string& folder);

/// The path of the model in an nnpackage folder. Throws if the folder is none.
std::string NnpackageModel(const std::string& folder);

}  // namespace triga::tflite
