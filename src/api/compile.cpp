#include "api/compile.h"

#include <filesystem>

#include "base/error.h"

namespace triga {

#if TRIGA_WITH_COMPILER

void CompileFile(const std::string& source, const LoadOptions& reading, const CompileOptions& options,
                 const std::string& destination) {
  if (std::error_code absent; std::filesystem::equivalent(source, destination, absent)) {
    InvalidArgument("{} is the model itself, and would be lost; give the package another name", destination);
  }
  Compile(LoadModel(source, reading).model, options, destination);
}

#else

void CompileFile(const std::string&, const LoadOptions&, const CompileOptions&, const std::string&) {
  Unsupported("this build has no compiler; compile on a PC, and copy the package here");
}

#endif

}  // namespace triga
