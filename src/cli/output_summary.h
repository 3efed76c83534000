#pragma once

#include <span>
#include <string>

#include "cli/support/command.h"
#include "ir/tensor.h"

namespace triga::cli {

/// A few lines on one output: its values if they are few, or else their range, and a classifier's `top` classes.
/// Those are named if there are as many `labels` as classes.
Result SummarizeOutput(const std::string& name, const TensorView& output, std::span<const std::string> labels, int top);

/// The number of classes if `output` could hold a score for each, and otherwise 0.
size_t ClassCount(const TensorView& output);

}  // namespace triga::cli
