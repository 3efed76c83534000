#pragma once

#include <map>
#include <string>

#include "ir/model.h"

namespace triga {

/// The settings of docs/preprocessing.md as users write them: {"format": "nv12", "std": "255"}.
using Preprocessing = std::map<std::string, std::string>;

/// Makes the input `name` take camera frames, and adds the output "`name`.mapping". An empty name is that of the only
/// input. The shapes downstream are left as they were. Throws kInvalidArgument.
void AddPreprocessing(Model& model, std::string name, const Preprocessing& settings);

}  // namespace triga
