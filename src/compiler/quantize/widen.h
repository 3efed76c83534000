#pragma once

#include "compiler/quantize/judge.h"

// Finds the layers that need more bits than the rest.
namespace triga::quantize {

/// Gives 16 bits to each tensor that mixes ranges so different that 8 would drown what a layer reads in it, as when
/// coordinates and scores are joined. Needs no run.
void WidenMixedRanges(const Calibration& calibration, Precisions& precisions);

/// Widens as few layers as it can, and those as little as it can, to bring the error within `options.max_error`.
/// Throws kInvalidArgument if not even the float model is within it.
void WidenToBound(const Options& options, Judge& judge, Precisions& precisions);

}  // namespace triga::quantize
