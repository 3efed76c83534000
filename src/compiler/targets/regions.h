#pragma once

#include "compiler/quantize/quantize.h"

namespace triga {

/// What a package is to hold for chips whose compilers run on the host.
struct Targets {
  Drivers compilers;                     ///< Each opened with the option `target`.
  std::vector<package::Extra> findings;  ///< Nodes that those chips must not have.
  bool taps = false;                     ///< Whether each region is compiled again with its inner tensors exposed.
};

/// The findings, and for each compiler the programs of the regions that a session would give its device if that were
/// listed before the host's. The nodes that a compiler rejects become findings too, as do those that overflow a chip
/// without float32 on the samples of `samples`. Throws if a compiler takes no part of the model, or fails.
std::vector<package::Extra> CompileRegions(const Model& model, const Targets& targets, const quantize::Options& samples,
                                           const quantize::Host& host);

}  // namespace triga
