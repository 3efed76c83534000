#pragma once

#include "isolation/service/system_service.h"

namespace triga::cli {

/// Reads the file that docs/isolation.md describes. Errors name the file and the key.
isolation::ServiceSettings ReadConfiguration(const std::string& path);

}  // namespace triga::cli
