#pragma once

#include <string>

#include "api/open.h"
#include "compiler/compile.h"

namespace triga {

/// Reads the model at `source` and writes its package. Throws kUnsupported in a build without the compiler.
/// Of `reading`, the signature, custom operators, threads, fp16 and the drivers' options count.
CompileResult CompileFile(const std::string& source, const OpenOptions& reading, const CompileOptions& options,
                          const std::string& destination);

}  // namespace triga
