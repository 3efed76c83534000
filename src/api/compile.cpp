#include "api/compile.h"

#include <filesystem>

#include "base/error.h"

namespace triga {

#if TRIGA_WITH_COMPILER

CompileResult CompileFile(const std::string& source, const OpenOptions& reading, const CompileOptions& options,
                          const std::string& destination) {
  for (const std::string& written : {destination, options.quantization.encodings_destination}) {
    if (std::error_code absent; std::filesystem::equivalent(source, written, absent)) {
      InvalidArgument("{} is the model itself, and would be lost; give the result another name", written);
    }
  }
  const quantize::Host host{OpenDevices({"cpu"}), reading.session};
  return Compile(LoadModel(source, LoadOptionsOf(reading)).model, options, host, destination);
}

#else

CompileResult CompileFile(const std::string&, const OpenOptions&, const CompileOptions&, const std::string&) {
  Unsupported("this build has no compiler; compile on a PC, and copy the package here");
}

#endif

}  // namespace triga
