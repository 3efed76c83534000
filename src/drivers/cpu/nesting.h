#pragma once

#include "drivers/cpu/program.h"

namespace triga::cpu {

/// Makes Concats and Slices along the last axis free. The operands of a Concat are written straight into its output,
/// and the output of a Slice is read where it lies in its input: each is *nested* in the wider tensor, whose pixel step
/// it has.
///
/// A tensor is nested only if every layer that touches it lists it in `may_nest`. Gives a Nest for each tensor, and
/// needs the kinds of the program's homes.
std::vector<Nest> FindNests(const Program& program);

}  // namespace triga::cpu
