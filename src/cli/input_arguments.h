#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/support/arguments.h"
#include "formats/samples/sample.h"

namespace triga::cli {

/// Declares --mean, --std and the other options that say how files become tensors.
void DeclareReadOptions(Arguments& arguments, samples::ReadOptions& options);

/// [NAME=]FILE..., the inputs of one run, and how to read them.
struct InputArguments {
  void Declare(Arguments& arguments);

  samples::Sample Match(std::span<const samples::Input> inputs) const;
  samples::Batch Read(std::span<const samples::Input> inputs) const;

  std::vector<std::string> files;
  samples::ReadOptions options;
};

/// Inputs for a run whose results do not matter: seeded noise for floats and bytes, ones for indices and masks.
/// An unknown length becomes 1.
samples::Batch MadeUpInputs(std::span<const samples::Input> inputs);

}  // namespace triga::cli
