#pragma once

#include "bridges/common/settings.h"
#include "bridges/nnapi/model.h"

// From NNAPI's operations to TFLite's operators, whose meaning Triga knows.
namespace triga::bridge {

/// A finished model as a TFLite file. Throws, naming the operation, if one has no translation.
std::string Translate(const Model& model);

/// For each operation of a finished model, whether the devices of `settings` run it.
std::vector<bool> SupportedOperations(const Model& model, const Settings& settings);

}  // namespace triga::bridge
