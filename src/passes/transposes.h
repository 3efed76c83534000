#pragma once

#include "passes/rewriter.h"

namespace triga::passes {

/// `id` with its axes permuted. If a Transpose wrote `id`, this reads that one's input, and may need no node at all.
TensorId Transposed(Rewriter& rewriter, TensorId id, const Ints& permutation);

}  // namespace triga::passes
