#pragma once

#include <string>

#include "cli/support/command.h"

namespace triga::cli {

/// What the package at `path` holds besides its model. Verifies every byte of it first.
Result ReportPackage(const std::string& path);

}  // namespace triga::cli
