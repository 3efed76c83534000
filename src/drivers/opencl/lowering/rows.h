#pragma once

#include "drivers/opencl/lowering/planner.h"

namespace triga::opencl {

/// The softmax of attention scores along their last axis, where a row that is masked whole gives zeros.
Value AttentionWeights(Planner& planner, const Value& scores);

}  // namespace triga::opencl
