#pragma once

#include "compiler/quantize/report.h"

// The quantizer's files, which docs/quantization.md describes.
namespace triga::quantize {

/// Reads SNPE's and AIMET's overrides, of versions 0.4 to 2.1. An error names the file and the tensor.
Encodings ReadEncodings(const std::string& path);

/// The encodings of the tensors that are the user's own, in version 0.6.1 of that format.
std::string EncodingsJson(const Report& report);

std::string ReportJson(const Report& report);

}  // namespace triga::quantize
