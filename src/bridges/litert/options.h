#pragma once

#include "bridges/tflite/draft.h"

namespace triga::bridge {

/// Gives `op` the options that LiteRT has parsed into a C struct for it. Declines a struct that is not known.
void CopyBuiltinOptions(const void* parsed, DraftOperator& op);

}  // namespace triga::bridge
