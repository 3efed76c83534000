#pragma once

#include <string>

#include "runtime/custom_ops.h"

struct triga_custom_op;

namespace triga {

/// Adds an operator that is given through the C API.
void AddCustomOp(CustomOps& custom_ops, const triga_custom_op& definition);

/// Adds every operator of a shared library that exports triga_custom_ops.
void LoadCustomOps(CustomOps& custom_ops, const std::string& library_path);

}  // namespace triga
