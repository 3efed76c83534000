#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/samples/sample.h"

namespace triga::samples {

struct InputList {
  std::vector<Sample> samples;       ///< Never empty.
  std::vector<std::string> outputs;  ///< Those that the list asks for. Empty for all.
};

/// Reads a list in SNPE's form, or lists the sample files in and under a folder, sorted by path. Opens none of them.
/// An error names the file and the line.
InputList ReadInputList(const std::string& path, std::span<const Input> inputs);

}  // namespace triga::samples
