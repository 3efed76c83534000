#pragma once

#include <string>

#include "api/open.h"
#include "compiler/compile.h"

namespace triga {

/// Reads the model at `source` and writes its package. Throws kUnsupported in a build without the compiler.
/// Of `reading`, the signature, custom operators and threads count.
CompileResult CompileFile(const std::string& source, const OpenOptions& reading, const CompileOptions& options,
                          const std::string& destination);

}  // namespace triga
