#pragma once

#include <string>

#include "ir/model.h"

namespace triga::onnx {

/// The bytes of an ONNX file that computes what `model` does, with the same inputs and outputs.
///
/// Quantized tensors become QuantizeLinear and DequantizeLinear pairs around float operators, and convolutions are
/// channels-first again. Throws kUnsupported for a node that ONNX cannot express, and kLimit past ONNX's 2 GB.
std::string Write(const Model& model);

}  // namespace triga::onnx
