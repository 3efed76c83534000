#pragma once

#include <string>

#include "base/blob.h"

// Files of training frameworks, which people try to open before they learn that a model must be exported.
namespace triga {

/// Throws kUnsupported, saying how to export the model, if a file is one of those. `path` may be empty.
void RefuseForeignFile(const std::string& path, Bytes contents);

/// The same for a folder.
void RefuseForeignFolder(const std::string& path);

}  // namespace triga
