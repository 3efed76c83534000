#pragma once

#include <string>

#include "cli/support/arguments.h"
#include "compiler/quantize/report.h"

// The part of `triga compile` that is about quantization.
namespace triga::cli {

void DeclareQuantization(Arguments& arguments, quantize::Options& options);

/// A row for each tensor.
std::string TensorsText(const quantize::Report& report);

/// The outputs' errors, the layers that have more bits, and the notes.
std::string SummaryText(const quantize::Report& report);

}  // namespace triga::cli
