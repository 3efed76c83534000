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
  /// Whether `path` is one of the files.
  bool Names(const std::string& path) const;

  std::vector<std::string> files;
  samples::ReadOptions options;
};

/// For a file to write that is also one to read.
[[noreturn]] void FailForPathGivenTwice(const std::string& path);

/// Inputs for a run whose results do not matter: seeded noise for floats and bytes, ones for indices and masks.
/// An unknown length becomes 1.
samples::Batch MadeUpInputs(std::span<const samples::Input> inputs);

}  // namespace triga::cli
