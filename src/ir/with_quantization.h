#pragma once

#include "ir/expression.h"

namespace triga {

/// The integers of `stored`, as standing for reals. A constant stays one, and shares its bytes with the original.
Expr WithQuantization(Expr stored, Quantization quantization);

}  // namespace triga
