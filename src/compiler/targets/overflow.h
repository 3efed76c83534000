#pragma once

#include "compiler/quantize/quantize.h"
#include "device/host_compiler.h"

namespace triga {

/// The nodes that read or write a finite number too large for fp16: as a constant, or on one of the calibration samples
/// of `options`, if it has any. An attention mask does not count, since it need only be very negative.
std::vector<Rejection> FindFp16Overflows(const Model& model, const quantize::Options& options,
                                         const quantize::Host& host);

}  // namespace triga
