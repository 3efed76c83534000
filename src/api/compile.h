#pragma once

#include <string>

#include "api/models.h"
#include "compiler/compile.h"

namespace triga {

/// Reads the model at `source` and writes its package. Throws kUnsupported in a build without the compiler.
void CompileFile(const std::string& source, const LoadOptions& reading, const CompileOptions& options,
                 const std::string& destination);

}  // namespace triga
