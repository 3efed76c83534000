#pragma once

#include <string>
#include <vector>

#include "runtime/session.h"

namespace triga::cli {

enum class OutputFormat : uint8_t {
  kNpy,
  kRaw,        ///< Real values as float32, whatever the output's type, as SNPE writes them.
  kNativeRaw,  ///< The stored values.
};

/// Writes each output of a model to a file that is named after it.
///
/// No name leads out of the folder, and no two outputs share a file, even where the file system ignores case.
class OutputFiles {
 public:
  OutputFiles(const std::vector<TensorInfo>& outputs, OutputFormat format);

  /// Makes `folder` if need be. Returns the file's path.
  std::string Write(const std::string& folder, size_t output, const TensorView& tensor) const;

 private:
  OutputFormat format_;
  std::vector<std::string> stems_;
};

}  // namespace triga::cli
