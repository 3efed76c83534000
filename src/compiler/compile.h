#pragma once

#include <map>
#include <string>

#include "compiler/preprocessing.h"
#include "ir/model.h"

namespace triga {

struct CompileOptions {
  std::map<std::string, Shape> shapes;  ///< For dynamic inputs, by name.
  /// By the input's name, which may be empty if the model has only one.
  std::map<std::string, Preprocessing> preprocessing;
  std::vector<std::string> labels;              ///< If any, they replace the model's own.
  std::map<std::string, std::string> metadata;  ///< Added to the model's own.
};

/// Optimises a model and replaces the file at `destination` with its package, whole or not at all.
void Compile(Model model, const CompileOptions& options, const std::string& destination);

}  // namespace triga
