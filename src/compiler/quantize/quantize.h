#pragma once

#include "compiler/quantize/options.h"
#include "compiler/quantize/report.h"
#include "runtime/session.h"

namespace triga::quantize {

/// What runs the model while it is measured.
struct Host {
  Drivers drivers;
  SessionOptions session;
};

/// Gives an optimised model the precision of `options`, as docs/quantization.md describes. Its inputs and outputs keep
/// their types, and what is quantized already keeps its scales. There is a report only for int8 and int16.
/// Throws kInvalidArgument if samples are needed and missing, or do not fit.
std::optional<Report> QuantizeModel(Model& model, const Options& options, const Host& host);

}  // namespace triga::quantize
