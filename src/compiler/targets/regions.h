#pragma once

#include "runtime/session.h"

namespace triga {

/// What a package is to hold for chips whose compilers run on the host.
struct Targets {
  Drivers compilers;                     ///< Each opened with the option `target`.
  std::vector<package::Extra> findings;  ///< Nodes that those chips must not have.
  bool taps = false;                     ///< Whether each region is compiled again with its inner tensors exposed.
};

/// The findings, and for each compiler the programs of the regions that a session would give its device if that were
/// listed before `cpu`. Throws if one takes no part of the model, or cannot compile a part that it takes.
std::vector<package::Extra> CompileRegions(const Model& model, const Targets& targets,
                                           const std::shared_ptr<const Driver>& cpu, SessionOptions options);

}  // namespace triga
